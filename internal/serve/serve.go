// Package serve wires a core, its HTTP server, the UI, the plugins and the built-in
// worker into one process. It is the only package that knows them all.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/server"
	"github.com/andon/andon/internal/plugins/rpc"
	"github.com/andon/andon/web"
)

// Options say what to serve.
type Options struct {
	DataDir        string
	ConfigFile     string
	ConfigRequired bool // the user named the file, so it must exist
	Listen         string
	UIDir          string // a UI to serve in place of the built-in one
	Version        string
	NoWorker, NoUI bool
	Runtimes       Runtimes
	// Ready is called once all is up, with a sign-in link if there is a UI.
	Ready func(url, link string)
}

func (o Options) loadConfig() (config.Config, error) {
	return config.Load(o.ConfigFile, o.ConfigRequired)
}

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
	folder, err := options.claimFolder(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Release()) }()
	here, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("can't tell the current folder: %w", err)
	}
	c, err := core.Open(ctx, core.Options{DataDir: options.DataDir, DefaultRepo: here})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	listener, url, err := listen(ctx, options.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	c.SetURL(url)
	operator, err := c.Enroll(ctx, folder)
	if err != nil {
		return err
	}
	before, err := c.Sessions(ctx, core.Caller{}, "", 1)
	if err != nil {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	ctx, shutdown := context.WithCancel(ctx)
	defer shutdown()
	running.Go(func() { c.Run(ctx) })
	if !options.NoWorker {
		w, err := options.startWorker(ctx, c)
		if err != nil {
			return err
		}
		running.Go(w.Wait)
	}
	if err := folder.Announce(url); err != nil {
		return err
	}
	running.Go(func() { options.runNotify(ctx, before.Cursor) })
	running.Go(func() { options.runDispatch(ctx, before.Cursor) })
	link := ""
	if ui != nil {
		code, err := c.NewSignInCode(ctx, operator)
		if err != nil {
			return err
		}
		link = url + "/sessions#code=" + code.Code
	}
	options.Ready(url, link)
	return serveHTTP(ctx, listener, server.New(c, server.Options{
		Version:        options.Version,
		URL:            url,
		AllowedHosts:   settings.AllowedHosts,
		AllowedOrigins: settings.AllowedOrigins,
		UI:             ui,
		RPC:            rpc.Answer,
		Shutdown:       shutdown,
	}))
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

// claimFolder also settles on one spelling of the data folder, by which sessions' processes are known.
func (o *Options) claimFolder(ctx context.Context) (_ *core.Folder, err error) {
	if o.DataDir, err = filepath.Abs(o.DataDir); err == nil {
		err = os.MkdirAll(o.DataDir, 0o700)
	}
	if err == nil {
		o.DataDir, err = filepath.EvalSymlinks(o.DataDir)
	}
	if err == nil && len(filepath.SplitList(o.DataDir)) > 1 {
		err = fmt.Errorf("%s has a colon, so its bin folder can't go on a session's PATH", o.DataDir)
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the data folder: %w\nchoose another with --data", err)
	}
	return core.ClaimFolder(ctx, o.DataDir, "")
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// Requests share ctx, so that streams end with it.
	httpServer := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if httpServer.Shutdown(patience) != nil {
		return httpServer.Close()
	}
	return nil
}
