// Package server serves the core's API over HTTP, server-sent events and WebSockets. It also
// serves the web UI, which it gets as a set of files. It runs in the core, which is Andon's server process.
//
// Start with Handler. A request goes through these steps:
//
//  1. request_record.go starts to time it, for the metrics and the log.
//  2. Package limits reserves memory for it.
//  3. origin.go checks its Host and Origin.
//  4. handler.go refuses it unless this process is the leader.
//  5. server.serveAPI finds its route, checks its token (access.go), reads its body, and waits for its turn.
//  6. The route's handler, in one of the routes_*.go files, calls the core.
//
// route.go shows how to declare a route. The OpenAPI file is generated from those declarations.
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
	"github.com/andon/andon/internal/core/server/limits"
)

// apiPrefix is optional on every route. With it, even a browser gets JSON and not a page of the UI.
const apiPrefix = "/api"

// Options configure a Handler.
type Options struct {
	Version        string
	URL            string   // where browsers reach the core
	AllowedHosts   []string // the host names that the core accepts, in addition to loopback
	AllowedOrigins []string // the other sites whose pages may call the core
	UI             fs.FS    // the files of the web UI, or nil for none
	RPC            RPC      // answers POST /rpc
	Shutdown       func()   // asks the process to exit
	// MayScrape reports whether a token may read the metrics. It is called only on a standby.
	MayScrape func(ctx context.Context, token string) bool
}

// server holds the routes for one Core, and so lasts for one term as the leader.
type server struct {
	core     *core.Core
	options  Options
	mux      *http.ServeMux
	api      huma.API
	policies map[string]policy // by the route's pattern
	metrics  *metrics

	// beginWrite admits a write request that arrives over an open WebSocket. See Handler.beginWrite.
	beginWrite func() (done func(), _ error)
}

func newServer(c *core.Core, options Options) *server {
	s := &server{core: c, options: options, mux: http.NewServeMux(), policies: map[string]policy{}}
	s.api = newAPI(s.mux)
	addCoreRoutes(s)
	addTokenRoutes(s)
	addSessionRoutes(s)
	addEventRoutes(s)
	addTerminalRoutes(s)
	addWorkRoutes(s)
	addEscalationRoutes(s)
	addReviewRoutes(s)
	addBeadRoutes(s)
	addCheckpointRoutes(s)
	addRaceRoutes(s)
	addFleetRoutes(s)
	addStoreRoutes(s)
	addRPCRoute(s)
	removeWildcards(s.api.OpenAPI())
	return s
}

// serve passes a request to the UI or to the API.
func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
		http.StripPrefix(apiPrefix, http.HandlerFunc(s.serveAPI)).ServeHTTP(w, r)
		return
	}
	if name, ok := findUIFile(s.options.UI, r); ok {
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, s.options.UI, name)
		return
	}
	s.serveAPI(w, r)
}

// serveAPI applies the policy of a request's route, and then calls the route's handler.
func (s *server) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	_, pattern := s.mux.Handler(r)
	if pattern == "" {
		writeProblem(w, api.NotFound(api.CodeUnknownRoute, "there is no route %s %.200s", r.Method, r.URL.Path).
			WithHint("/openapi.json lists them"))
		return
	}
	routePolicy := s.policies[pattern]
	limited := limits.FromContext(r.Context())
	record := recordOf(limited)
	record.pattern = pattern

	if routePolicy.audience != anyone {
		who, err := s.authenticate(r)
		if err != nil {
			writeProblem(w, err)
			return
		}
		record.caller = who.Caller
		ctx, release := who.Bind(context.WithValue(r.Context(), identityKey{}, who))
		defer release()
		r = r.WithContext(ctx)
		if err := s.authorize(r, who.Caller, pattern); err != nil {
			writeProblem(w, err)
			return
		}
	}
	if !isRead(r) {
		body, err := limited.ReadBody(r, routePolicy.body)
		if err != nil {
			limited.RefuseUnread(err)
			return
		}
		// Replace the body in a copy of the request, because net/http later inspects the type of the original
		// request's body.
		r = r.WithContext(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := limited.Admit(r, routePolicy.load); err != nil {
		writeProblem(w, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }
