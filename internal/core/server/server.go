// Package server puts the core on HTTP and SSE. It is handed the UI as files,
// and knows nothing else of it.
package server

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
)

// apiPrefix is optional on every route. With it, a browser gets JSON and not a page.
const apiPrefix = "/api"

// Options configure a server.
type Options struct {
	Version        string
	URL            string   // where browsers reach the core
	AllowedHosts   []string // names that it answers to, beside loopback
	AllowedOrigins []string // where a page hosted elsewhere may call from
	UI             fs.FS    // nil for none
	RPC            RPC
	Shutdown       func() // asks the process to end
	// MayScrape checks a token for the metrics while the core does not lead.
	MayScrape func(ctx context.Context, token string) bool
}

type server struct {
	core    *core.Core
	options Options
	routes  *http.ServeMux
	api     huma.API
	allowed map[string]audience // by pattern
	metrics *metrics

	beginChange func() (done func(), _ error) // lets in a change that comes over an open socket
}

func newServer(c *core.Core, options Options) *server {
	s := &server{core: c, options: options, routes: http.NewServeMux(), allowed: map[string]audience{}}
	s.api = newAPI(s.routes)
	s.addCoreRoutes()
	s.addTokenRoutes()
	s.addSessionRoutes()
	s.addEventRoutes()
	s.addTerminalRoutes()
	s.addWorkRoutes()
	s.addEscalationRoutes()
	s.addReviewRoutes()
	s.addBeadRoutes()
	s.addTimelineRoutes()
	s.addPlaybackRoutes()
	s.addFleetRoutes()
	s.addStoreRoutes()
	s.addRPCRoute()

	// OpenAPI has no way to say that a parameter takes the rest of the path.
	paths := s.api.OpenAPI().Paths
	for path, item := range paths {
		if plain := strings.ReplaceAll(path, "...}", "}"); plain != path {
			paths[plain] = item
			delete(paths, path)
		}
	}
	return s
}

func (s *server) route(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
		http.StripPrefix(apiPrefix, http.HandlerFunc(s.serveAPI)).ServeHTTP(w, r)
	} else if !s.serveUI(w, r) {
		s.serveAPI(w, r)
	}
}

func (s *server) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	_, pattern := s.routes.Handler(r)
	if pattern == "" {
		writeProblem(w, api.NotFound(api.CodeUnknownRoute, "there is no route %s %.200s", r.Method, r.URL.Path).
			WithHint("/openapi.json lists them"))
		return
	}
	exchange := exchangeOf(r.Context())
	visit := visitOf(exchange)
	visit.route = pattern
	if s.allowed[pattern] != anyone {
		who, err := s.identify(r)
		if err != nil {
			writeProblem(w, err)
			return
		}
		visit.caller = who.Caller
		ctx, release := who.Bind(context.WithValue(r.Context(), identityKey{}, who))
		defer release()
		r = r.WithContext(ctx)
		if err := s.authorize(r, who.Caller, pattern); err != nil {
			writeProblem(w, err)
			return
		}
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		body, err := exchange.receiveBody(r, pattern)
		if err != nil {
			exchange.refuseUnread(err)
			return
		}
		r = r.WithContext(r.Context()) // A copy, since net/http goes by the type of the body that it made.
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := exchange.admit(r, pattern); err != nil {
		writeProblem(w, err)
		return
	}
	s.routes.ServeHTTP(w, r)
}
