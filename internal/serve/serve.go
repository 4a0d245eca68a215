// Package serve wires a core, its HTTP server, the UI, the plugins and the built-in
// worker into one process. It is the only package that knows them all.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/core/server"
	"github.com/andon/andon/internal/plugins/rpc"
	"github.com/andon/andon/internal/worker"
	"github.com/andon/andon/web"
)

// Options say what to serve.
type Options struct {
	DataDir        string
	ConfigFile     string
	ConfigRequired bool   // the user named the file, so it must exist
	Database       string // a PostgreSQL URL, or empty for SQLite
	OperatorToken  string // in place of one that the core makes
	Network
	UIDir          string // a UI to serve in place of the built-in one
	Version        string
	NoWorker, NoUI bool
	Runtimes       Runtimes
	// Ready is called once, when the core leads or first stands by. If it leads and has a UI, there is a sign-in link.
	Ready func(url, link string)
}

func (o Options) loadConfig() (config.Config, error) {
	return LoadConfig(o.ConfigFile, o.ConfigRequired)
}

// process is what outlasts a term of leading.
type process struct {
	Options
	here     string // the folder that it was started in
	folder   *datadir.Folder
	ports    *ports
	handler  *server.Handler
	http     *http.Server
	running  context.Context // ends at a shutdown
	shutdown context.CancelCauseFunc

	serving     chan struct{} // closed once it answers
	workerReady chan struct{} // closed once a built-in worker that dials the leader has registered
	announced   bool
}

// settleAfter is when the plugins have started too, and the garbage of the start can be given back.
const settleAfter = 200 * time.Millisecond

var errAsked = errors.New("a client asked for a shutdown")

// Run serves until ctx ends or a client asks for a shutdown. Sessions go on.
func Run(ctx context.Context, options Options) (err error) {
	settings, err := options.loadConfig()
	if err != nil {
		return err
	}
	ui, err := options.ui()
	if err != nil {
		return err
	}
	p := &process{Options: options, serving: make(chan struct{})}
	p.here, err = os.Getwd()
	if err != nil {
		return fmt.Errorf("can't tell the current folder: %w", err)
	}
	p.folder, err = p.claimFolder(ctx)
	if err != nil {
		return err
	}
	defer func() {
		stopSessionsIfGone(err)
		err = errors.Join(err, p.folder.Release())
	}()
	p.ports, err = p.listen(ctx, p.folder.LastURL())
	if err != nil {
		return err
	}
	defer p.ports.close()

	running, shutdown := context.WithCancelCause(ctx)
	defer shutdown(nil)
	p.running, p.shutdown = running, shutdown
	p.handler = server.NewHandler(server.Options{
		Version:        p.Version,
		URL:            p.ports.public,
		AllowedHosts:   append(settings.AllowedHosts, p.ports.hosts...),
		AllowedOrigins: settings.AllowedOrigins,
		UI:             ui,
		RPC:            rpc.Answer,
		Shutdown:       func() { shutdown(errAsked) },
		MayScrape: func(ctx context.Context, token string) bool {
			return p.Database != "" && auth.MayScrape(ctx, p.Database, token)
		},
	})
	p.http = &http.Server{
		Handler: p.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	limitMemory(p.http)
	defer p.stopServing(ctx)

	if p.Database == "" {
		err = p.lead(running)
	} else {
		err = p.takeTurns(running)
	}
	if cause := context.Cause(running); err == nil && ctx.Err() == nil && !errors.Is(cause, errAsked) {
		return cause
	}
	return err
}

func (o Options) ui() (fs.FS, error) {
	switch {
	case o.NoUI:
		return nil, nil
	case o.UIDir == "":
		return web.Files(), nil
	}
	// A root keeps a link in the folder from leading out of it.
	root, err := os.OpenRoot(o.UIDir)
	if err == nil {
		_, err = root.Stat("index.html")
	}
	if err != nil {
		return nil, fmt.Errorf("can't serve a UI from %s: %w\nname a folder that has an index.html", o.UIDir, err)
	}
	return root.FS(), nil
}

func (o *Options) claimFolder(ctx context.Context) (_ *datadir.Folder, err error) {
	if err := o.settleDataDir(); err != nil {
		return nil, err
	}
	return datadir.Claim(ctx, o.DataDir, o.OperatorToken)
}

// settleDataDir makes the data folder, and settles on one spelling of it, by which sessions' processes are known.
func (o *Options) settleDataDir() (err error) {
	if err := checkBrokenLink(o.DataDir); err != nil {
		return err
	}
	o.DataDir, err = filepath.Abs(o.DataDir)
	if err == nil {
		err = os.MkdirAll(o.DataDir, 0o700)
	}
	if err == nil {
		o.DataDir, err = filepath.EvalSymlinks(o.DataDir)
	}
	if err == nil && len(filepath.SplitList(o.DataDir)) > 1 {
		err = fmt.Errorf("%s has a colon, so its bin folder can't go on a session's PATH", o.DataDir)
	}
	if err != nil {
		return fmt.Errorf("can't use the data folder: %w\nchoose another with --data", err)
	}
	o.DataDir, err = worker.Locate(o.DataDir)
	return err
}

// startServing answers from now on. Until then connections wait, so a core that leads at once is never seen standing by.
func (p *process) startServing() {
	select {
	case <-p.serving:
	default:
		close(p.serving)
		for _, listener := range p.ports.listeners {
			go func() { p.shutdown(p.http.Serve(listener)) }()
		}
	}
}

// announce writes core.json and, the first time, tells the user.
func (p *process) announce(link string) error {
	if !p.announced {
		if err := p.watchFolder(); err != nil {
			return err
		}
	}
	if err := p.folder.Announce(p.ports.local); err != nil || p.announced {
		return err
	}
	p.announced = true
	p.Ready(p.ports.public, link)
	time.AfterFunc(settleAfter, debug.FreeOSMemory)
	return nil
}

// watchFolder shuts the core down if its data folder goes.
func (p *process) watchFolder() error {
	vital := datadir.IDFile
	if p.Database == "" {
		vital = datadir.StoreFile
	}
	watch, err := newFolderWatch(p.DataDir, vital)
	if err != nil {
		return err
	}
	go func() { p.shutdown(watch.run(p.running, p.restoreCoreFile)) }()
	return nil
}

// restoreCoreFile writes core.json again if it was deleted, since no command finds the core without it.
func (p *process) restoreCoreFile() {
	if _, err := os.Lstat(filepath.Join(p.DataDir, api.CoreFileName)); errors.Is(err, fs.ErrNotExist) && p.folder.Announce(p.ports.local) == nil {
		slog.Warn("core.json was deleted, and has been written again")
	}
}

func (p *process) stopServing(ctx context.Context) {
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if p.http.Shutdown(patience) != nil {
		p.http.Close()
	}
}
