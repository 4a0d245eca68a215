// Package serve wires Andon's parts into a process. It is the only package that knows them all. Start with [Run],
// which is `andon serve`, or [RunWorker], which is `andon worker`.
//
// The core is Andon's server, with the API and the event log. A worker runs sessions for the core. Of several cores
// on one database, the leader is the active one.
//
// One `andon serve` has these parts for as long as it runs:
//
//   - the lock on the data folder (data_folder.go), and a watch on that folder (folder_watch.go)
//   - the listeners (listen.go), and the HTTP server with the UI (http.go)
//
// It has these only while it is the leader (leader.go):
//
//   - the core, with its store
//   - the plugins (plugins.go)
//   - on SQLite, the built-in worker (worker.go)
//
// On SQLite it is always the leader. On PostgreSQL it stands by while another core leads, and its built-in
// worker connects to whichever core is the leader (standby.go).
//
// The built-in agents are listed in agents.go, the runtimes in runtimes.go, and the worker's features in
// features.go.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/core/server"
)

// Options configure Run.
type Options struct {
	DataDir        string
	ConfigFile     string
	ConfigRequired bool   // the user named the file, so it must exist
	Database       string // a PostgreSQL URL, or empty for SQLite
	OperatorToken  string // if set, the core uses this token and does not create one
	Network
	UIDir          string // a folder with a UI to serve instead of the built-in one
	Version        string
	NoWorker, NoUI bool
	Runtimes       Runtimes
	// Ready is called once, when the core first leads or stands by. link is a sign-in link, or empty if there is
	// none.
	Ready func(url, link string)
}

func (o Options) loadConfig() (config.Config, error) {
	return LoadConfig(o.ConfigFile, o.ConfigRequired)
}

// process is the state of one `andon serve`. It lasts across terms. A term is one period of being the leader.
type process struct {
	Options
	workDir   string // the folder that it was started in
	folder    *datadir.Folder
	endpoints *endpoints
	handler   *server.Handler
	http      *http.Server
	lifetime  context.Context // ends at a shutdown
	shutdown  context.CancelCauseFunc

	serving     chan struct{} // closed once the HTTP server accepts requests
	workerReady chan struct{} // closed once the built-in worker has registered; nil on SQLite or with NoWorker
	announced   bool          // Ready has been called
}

// freeMemoryAfter is the delay before the memory used at startup is returned to the OS. The plugins have started
// by then.
const freeMemoryAfter = 200 * time.Millisecond

var errShutdownRequested = errors.New("a client asked for a shutdown")

// The codes of the problems that stop a process from starting or running.
const (
	codeBadCertificate = "bad_certificate"
	codeBadPublicURL   = "bad_public_url"
	codeBadUIFolder    = "bad_ui_folder"
	codeCannotListen   = "cannot_listen"
	codeDataFolderGone = "data_folder_gone"
	codeNeedsTLS       = "needs_tls"
	codeUnusableFolder = "unusable_data_folder"
)

// Run serves until ctx ends or a client asks for a shutdown. Sessions keep running after it returns.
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
	p.workDir, err = os.Getwd()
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
	p.endpoints, err = p.listen(ctx, p.folder.LastURL())
	if err != nil {
		return err
	}
	defer p.endpoints.close()

	running, shutdown := context.WithCancelCause(ctx)
	defer shutdown(nil)
	p.lifetime = running
	p.shutdown = shutdown
	p.setUpHTTP(settings, ui)
	defer p.stopServing(ctx)

	if p.Database == "" {
		err = p.lead(running)
	} else {
		err = p.leadOrStandBy(running)
	}
	if cause := context.Cause(running); err == nil && ctx.Err() == nil && !errors.Is(cause, errShutdownRequested) {
		return cause
	}
	return err
}

// announce writes core.json. The first time, it also starts watching the data folder and calls Ready.
func (p *process) announce(link string) error {
	if !p.announced {
		if err := p.watchFolder(); err != nil {
			return err
		}
	}
	if err := p.folder.Announce(p.endpoints.local); err != nil || p.announced {
		return err
	}
	p.announced = true
	p.Ready(p.endpoints.public, link)
	time.AfterFunc(freeMemoryAfter, debug.FreeOSMemory)
	return nil
}
