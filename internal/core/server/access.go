package server

import (
	"context"
	"encoding/hex"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
)

// audience is who may call a route. The zero value is nobody, so a route that never said is closed.
type audience uint8

const (
	administrator audience = 1 << iota // the operators of the default tenant
	operators
	viewers
	workers
	scrapers
	anyone // with no token, and so no tenant

	people = operators | viewers
)

var audienceOfRole = map[api.TokenRole]audience{api.OperatorRole: operators, api.ViewerRole: viewers, api.WorkerRole: workers, api.MetricsRole: scrapers}

// agentRoutes are all that a session's own token reaches, so a new route is
// closed to agents. None answers an escalation, types, or changes a setting.
var agentRoutes = []string{
	"GET /info", "GET /workers", "GET /sessions", "POST /sessions", "POST /rpc",
	"GET /sessions/{id}", "GET /sessions/{id}/events", "GET /sessions/{id}/status", "GET /sessions/{id}/diff",
	"POST /sessions/{id}/messages", "POST /sessions/{id}/cancel", "POST /sessions/{id}/stop",
}

const audienceKey = "audience"

// only says who may call a route.
func only(who audience, op huma.Operation) huma.Operation {
	op.Metadata = map[string]any{audienceKey: who}
	return op
}

// enlist notes who may call a route, for the guard and in the OpenAPI file.
func (s *server) enlist(op huma.Operation) huma.Operation {
	who, _ := op.Metadata[audienceKey].(audience)
	pattern := op.Method + " " + op.Path
	s.allowed[pattern] = who
	if who == anyone {
		return op
	}
	for bit, role := range []string{"administrator", "operator", "viewer", "worker", "metrics"} {
		if who&(1<<bit) != 0 {
			op.Security = append(op.Security, map[string][]string{"token": {role}})
		}
	}
	if slices.Contains(agentRoutes, pattern) {
		op.Security = append(op.Security, map[string][]string{"token": {string(api.AgentRole)}})
	}
	return op
}

// identity is who a request came from.
type identity struct {
	auth.Caller
	token string
}

type identityKey struct{}

func identityOf(ctx context.Context) identity {
	who, _ := ctx.Value(identityKey{}).(identity)
	return who
}

func bearerOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	for protocol := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if spelled, ok := strings.CutPrefix(strings.TrimSpace(protocol), api.TokenProtocol); ok {
			token, _ := hex.DecodeString(spelled) // What is not a token is refused as such.
			return string(token)
		}
	}
	return ""
}

func (s *server) identify(r *http.Request) (who identity, err error) {
	who.token = bearerOf(r)
	who.Caller, err = s.core.Auth.Authenticate(r.Context(), who.token)
	return who, err
}

func (s *server) authorize(r *http.Request, caller auth.Caller, pattern string) error {
	switch who := s.allowed[pattern]; {
	case caller.Role == api.AgentRole:
		return s.authorizeAgent(r, caller, pattern)
	case who&audienceOfRole[caller.Role] != 0, who&administrator != 0 && caller.IsAdministrator():
		return nil
	case who&administrator != 0:
		return api.Forbidden("only the administrator can call %s", pattern).WithHint("use an operator's token of the default tenant")
	}
	return api.Forbidden("the role %s can't call %s", caller.Role, pattern).WithHint("use a token with the role %s", s.allowed[pattern].roles())
}

// roles names the roles in an audience, such as "operator or viewer".
func (who audience) roles() string {
	var names []string
	for role, bit := range audienceOfRole {
		if who&bit != 0 {
			names = append(names, string(role))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " or ")
}

func (s *server) authorizeAgent(r *http.Request, caller auth.Caller, pattern string) error {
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
	return s.core.Auth.CheckAgentAccess(r.Context(), caller, id, r.Method == http.MethodGet)
}

// checkBody looks at the outside of a request's body, before any of that is read.
func checkBody(r *http.Request, pattern string) error {
	if r.ContentLength > api.MaxBody {
		return errBodyTooLarge
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "" && pattern != putFileRoute {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
			return api.NewProblem(http.StatusUnsupportedMediaType, api.CodeNotJSON, "the body is %.100s", contentType).
				WithHint("send JSON, with Content-Type: %s", jsonType)
		}
		r.Header.Set("Content-Type", jsonType)
	}
	return nil
}
