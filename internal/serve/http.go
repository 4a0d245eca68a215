package serve

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/server"
	"github.com/andon/andon/internal/plugins/rpc"
	"github.com/andon/andon/web"
)

// stopTimeout is how long a shutdown waits for open connections.
const stopTimeout = 2 * time.Second

// setUpHTTP creates the HTTP server and its handler. They serve nothing until startServing.
func (p *process) setUpHTTP(settings config.Config, ui fs.FS) {
	p.handler = server.NewHandler(server.Options{
		Version:        p.Version,
		URL:            p.endpoints.public,
		AllowedHosts:   append(settings.AllowedHosts, p.endpoints.hosts...),
		AllowedOrigins: settings.AllowedOrigins,
		UI:             ui,
		RPC:            rpc.Answer,
		Shutdown:       func() { p.shutdown(errShutdownRequested) },
		MayScrape: func(ctx context.Context, token string) bool {
			return p.Database != "" && auth.MayScrape(ctx, p.Database, token)
		},
	})
	p.http = &http.Server{
		Handler: p.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	limitMemory(p.http)
}

// ui returns the files of the web UI, or nil if it is turned off.
func (o Options) ui() (fs.FS, error) {
	switch {
	case o.NoUI:
		return nil, nil
	case o.UIDir == "":
		return web.Files(), nil
	}
	// An os.Root does not follow symbolic links out of the folder.
	root, err := os.OpenRoot(o.UIDir)
	if err == nil {
		_, err = root.Stat("index.html")
	}
	if err != nil {
		return nil, api.Failure(codeBadUIFolder, "can't serve a UI from %s: %w", o.UIDir, err).WithHint("name a folder that has an index.html")
	}
	return root.FS(), nil
}

// startServing starts to accept requests, unless that has happened already. Until then, connections wait. So if a
// core becomes the leader right away, its clients never get a standby's refusal.
func (p *process) startServing() {
	select {
	case <-p.serving:
	default:
		close(p.serving)
		for _, listener := range p.endpoints.listeners {
			go func() { p.shutdown(p.http.Serve(listener)) }()
		}
	}
}

func (p *process) stopServing(ctx context.Context) {
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if p.http.Shutdown(stopping) != nil {
		p.http.Close()
	}
}
