package server

import (
	"context"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
)

const contentSecurityPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// publicRoutes need no token. Every other route does, so a new one can't forget.
var publicRoutes = []string{"GET /health", "GET /openapi.json", "POST /auth/exchange"}

// agentRoutes are all that a session's own token reaches, so a new route is
// closed to agents. None answers an escalation, types, or changes a setting.
var agentRoutes = []string{
	"GET /info", "GET /workers", "GET /sessions", "POST /sessions", "POST /rpc",
	"GET /sessions/{id}", "GET /sessions/{id}/events", "GET /sessions/{id}/status", "GET /sessions/{id}/diff",
	"POST /sessions/{id}/messages", "POST /sessions/{id}/cancel", "POST /sessions/{id}/stop",
}

// guard keeps other sites out. The Host check stops DNS rebinding, and the
// Origin check stops a page, such as an agent's dev server, from calling us.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, origin := w.Header(), r.Header.Get("Origin")
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Vary", "Origin, Accept")

		switch {
		case !s.answersTo(r.Host):
			writeProblem(w, api.NewProblem(http.StatusForbidden, "foreign_host", "this core does not answer to the host %.100q", r.Host).
				WithHint("add it to allowed_hosts in the config"))
			return
		case origin == "" || isOwnOrigin(origin, r.Host):
		case containsFold(s.options.AllowedOrigins, origin):
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", api.TruncatedHeader)
			if r.Method == http.MethodOptions {
				header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
				header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+api.NonceHeader)
				header.Set("Access-Control-Max-Age", "7200")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		default:
			writeProblem(w, api.NewProblem(http.StatusForbidden, "foreign_origin", "pages from %.100q may not call this core", origin).
				WithHint("add it to allowed_origins in the config"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) answersTo(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback() ||
		containsFold(s.options.AllowedHosts, name) || containsFold(s.options.AllowedHosts, host)
}

// isOwnOrigin takes either scheme, since a proxy in front may provide TLS.
func isOwnOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

func containsFold(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, item) })
}

// identity is who a request came from.
type identity struct {
	core.Caller
	token string
}

type identityKey struct{}

func identityOf(ctx context.Context) identity {
	who, _ := ctx.Value(identityKey{}).(identity)
	return who
}

// admit checks a request's token and the outside of its body, before any of that is read.
func (s *server) admit(r *http.Request, pattern string) (*http.Request, error) {
	if !slices.Contains(publicRoutes, pattern) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		caller, err := s.core.Authenticate(r.Context(), token)
		if err == nil && caller.Agent != "" {
			err = s.admitAgent(r, caller, pattern)
		}
		if err != nil {
			return nil, err
		}
		r = r.WithContext(context.WithValue(r.Context(), identityKey{}, identity{caller, token}))
	}
	if r.ContentLength > api.MaxBody {
		// Closing on unread bytes resets the connection, and the client would never see why.
		_, _ = io.CopyN(io.Discard, r.Body, 4*api.MaxBody)
		return nil, errBodyTooLarge
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "" && r.Method != http.MethodGet && pattern != putFileRoute {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
			return nil, api.NewProblem(http.StatusUnsupportedMediaType, "not_json", "the body is %.100s", contentType).
				WithHint("send JSON, with Content-Type: %s", jsonType)
		}
		r.Header.Set("Content-Type", jsonType)
	}
	return r, nil
}

func (s *server) admitAgent(r *http.Request, caller core.Caller, pattern string) error {
	if !slices.Contains(agentRoutes, pattern) {
		return api.Forbidden("a session's own token can't call %s", pattern)
	}
	if !strings.Contains(pattern, "{id}") {
		return nil
	}
	// The path has matched the pattern, but its values are not filled in yet.
	id, err := url.PathUnescape(strings.Split(r.URL.EscapedPath()+"//", "/")[2])
	if err != nil {
		return err
	}
	return s.core.CheckFamily(r.Context(), caller, id, r.Method == http.MethodGet)
}
