package server

import (
	"context"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
)

// audience is the set of roles that may call a route. The zero value is empty, so nobody can call a route that has no
// policy.
type audience uint8

const (
	administrator audience = 1 << iota // the operators of the default tenant
	operators
	viewers
	workers
	scrapers // tokens with the role "metrics"
	anyone   // no token is needed, so the request has no tenant

	people = operators | viewers
)

// audienceNames holds the name that the OpenAPI file gives each bit of an audience, in order.
var audienceNames = []string{"administrator", "operator", "viewer", "worker", "metrics"}

var audienceOfRole = map[api.TokenRole]audience{api.OperatorRole: operators, api.ViewerRole: viewers, api.WorkerRole: workers, api.MetricsRole: scrapers}

// includes reports whether the two audiences have a role in common.
func (a audience) includes(other audience) bool { return a&other != 0 }

// roleNames lists the roles in an audience, such as "operator or viewer".
func (a audience) roleNames() string {
	var names []string
	for role, bit := range audienceOfRole {
		if a.includes(bit) {
			names = append(names, string(role))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " or ")
}

// agentRoutes are the only routes that a session's own token may call. They are listed here, and not
// on each route, so that they can be reviewed together: none of them answers an escalation, types
// into a terminal, or changes a setting.
var agentRoutes = []string{
	"GET /info", "GET /workers", "GET /sessions", "POST /sessions", "POST /rpc",
	"GET /sessions/{id}", "GET /sessions/{id}/events", "GET /sessions/{id}/status", "GET /sessions/{id}/diff",
	"POST /sessions/{id}/messages", "POST /sessions/{id}/cancel", "POST /sessions/{id}/stop",
}

// securityOf describes who may call a route, for the OpenAPI file.
func securityOf(pattern string, who audience) []map[string][]string {
	if who == anyone {
		return nil
	}
	var security []map[string][]string
	for bit, role := range audienceNames {
		if who.includes(1 << bit) {
			security = append(security, map[string][]string{"token": {role}})
		}
	}
	if slices.Contains(agentRoutes, pattern) {
		security = append(security, map[string][]string{"token": {string(api.AgentRole)}})
	}
	return security
}

// identity is who made a request, and the token that proved it.
type identity struct {
	auth.Caller
	token string
}

type identityKey struct{}

func identityOf(ctx context.Context) identity {
	who, _ := ctx.Value(identityKey{}).(identity)
	return who
}

// bearerToken returns a request's token, or "". A browser can't set headers
// on a WebSocket, so there the token comes as a subprotocol, in hex.
func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	for protocol := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if encoded, ok := strings.CutPrefix(strings.TrimSpace(protocol), api.TokenProtocol); ok {
			token, _ := hex.DecodeString(encoded) // Bad hex gives a wrong token, which is then refused.
			return string(token)
		}
	}
	return ""
}

func (s *server) authenticate(r *http.Request) (identity, error) {
	token := bearerToken(r)
	caller, err := s.core.Auth.Authenticate(r.Context(), token)
	return identity{Caller: caller, token: token}, err
}

// authorize refuses a caller who is not in the audience of the route with this pattern.
func (s *server) authorize(r *http.Request, caller auth.Caller, pattern string) error {
	allowed := s.policies[pattern].audience
	switch {
	case caller.Role == api.AgentRole:
		return s.authorizeAgent(r, caller, pattern)
	case allowed.includes(audienceOfRole[caller.Role]):
		return nil
	case allowed.includes(administrator) && caller.IsAdministrator():
		return nil
	case allowed.includes(administrator):
		return api.Forbidden("only the administrator can call %s", pattern).WithHint("use an operator's token of the default tenant")
	}
	return api.Forbidden("the role %s can't call %s", caller.Role, pattern).WithHint("use a token with the role %s", allowed.roleNames())
}

// authorizeAgent limits a session's own token to agentRoutes, and to the sessions that it may reach.
func (s *server) authorizeAgent(r *http.Request, caller auth.Caller, pattern string) error {
	if !slices.Contains(agentRoutes, pattern) {
		return api.Forbidden("a session's own token can't call %s", pattern)
	}
	if !strings.Contains(pattern, "{id}") {
		return nil
	}
	sessionID, err := sessionIDInPath(r)
	if err != nil {
		return err
	}
	readOnly := r.Method == http.MethodGet
	return s.core.Auth.CheckAgentAccess(r.Context(), caller, sessionID, readOnly)
}

// sessionIDInPath returns the ID in /sessions/ID/... It is needed because
// r.PathValue is empty until the ServeMux has called the route's handler.
func sessionIDInPath(r *http.Request) (string, error) {
	// The extra slashes make sure that there are enough parts, whatever the path.
	parts := strings.Split(r.URL.EscapedPath()+"//", "/")
	return url.PathUnescape(parts[2])
}
