package access

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestASessionsOwnTokenReachesOnlyTheRoutesMeantForIt(t *testing.T) {
	a := harness.Start(t)
	own, token := harness.StartWithToken(a, false)
	other, _ := harness.StartWithToken(a, false)
	spec := harness.Decode[struct {
		Paths map[string]map[string]json.RawMessage
	}](t, a.Do(a.Request(http.MethodGet, "/openapi.json", "")).Body)

	reached := func(s *harness.Session) (routes []string) {
		for path, methods := range spec.Paths {
			id := s.ID
			if strings.HasPrefix(path, "/escalations/") {
				id = s.Get().Waiting[0].ID
			}
			filled := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(path, "{id}", id, 1), "x")
			for method := range methods {
				method := strings.ToUpper(method)
				body := "{}"
				if method == http.MethodGet {
					body = ""
				}
				request := a.Request(method, "/api"+filled, body)
				request.Header.Set("Authorization", "Bearer "+token)
				if a.Open(request).StatusCode != http.StatusForbidden {
					routes = append(routes, method+" "+path)
				}
			}
		}
		return routes
	}

	open := []string{"GET /health", "GET /ready", "POST /auth/exchange", "GET /info", "GET /workers", "GET /sessions", "POST /rpc"}
	assert.ElementsMatch(t, open, reached(other))
	assert.ElementsMatch(t, slices.Concat(open, []string{
		"GET /sessions/{id}", "GET /sessions/{id}/events", "GET /sessions/{id}/status", "GET /sessions/{id}/diff",
	}), reached(own))

	agent := client.New(a.URL, token)
	listed, err := agent.Sessions(a.Context())
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.Equal(t, own.ID, listed[0].ID)
	own.Stop()
	_, err = agent.Info(a.Context())
	harness.AssertRefused(t, err, http.StatusUnauthorized, "unauthorized")
}

func TestAnAgentCannotAnswerItsOwnEscalation(t *testing.T) {
	a := harness.Start(t)
	s, token := harness.StartWithToken(a, true)
	id := s.Get().Waiting[0].ID

	_, err := client.New(a.URL, token).Respond(a.Context(), id, harness.ReplyWith("yes"))
	harness.AssertRefused(t, err, http.StatusForbidden, "forbidden")

	request := a.Request(http.MethodPost, "/rpc", harness.RPCCall(1, "respond", `{"id": "`+id+`", "decision": "answer", "text": "yes"}`))
	request.Header.Set("Authorization", "Bearer "+token)
	assert.Equal(t, "forbidden", harness.Decode[harness.RPCReply](t, a.Do(request).Body).Error.Data.Code)

	for _, script := range []string{"andon answer " + id + " yes", "unset ANDON_URL ANDON_TOKEN; andon answer " + id + " yes"} {
		result := a.Run("exec", s.ID, script)
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stdout, "token")
	}
	assert.Len(t, s.Get().Waiting, 1)
}

func TestAnAgentNeedsPermissionToSpawnAndItsChildrenMustAskForApprovals(t *testing.T) {
	a := harness.Start(t, harness.WithClaudeStandIn())
	_, plainToken := harness.StartWithToken(a, false)
	parent, token := harness.StartWithToken(a, true)
	agent := client.New(a.URL, token)
	ctx := a.Context()

	_, err := client.New(a.URL, plainToken).CreateSession(ctx, api.NewSession{Agent: "claude"})
	harness.AssertRefused(t, err, http.StatusForbidden, "forbidden")
	for _, request := range []api.NewSession{
		{Agent: "shell"},
		{Agent: "aider"},
		{Command: []string{"claude"}},
		{Agent: "claude", Settings: api.Settings{Approvals: api.AutoApprove}},
		{Agent: "claude", MaySpawn: true},
		{Agent: "claude", Env: map[string]string{"PATH": "."}},
		{Agent: "claude", Worktree: new(false)},
		{Agent: "claude", Repo: a.Home},
	} {
		_, err := agent.CreateSession(ctx, request)
		harness.AssertRefused(t, err, http.StatusForbidden, "forbidden")
	}

	var child api.Session
	for range 10 {
		child, err = agent.CreateSession(ctx, api.NewSession{Agent: "claude"})
		require.NoError(t, err)
	}
	assert.Equal(t, parent.ID, child.Parent)
	_, err = agent.CreateSession(ctx, api.NewSession{Agent: "claude"})
	harness.AssertRefused(t, err, http.StatusConflict, "too_many_sessions")
	_, err = agent.Stop(ctx, child.ID)
	require.NoError(t, err)
	_, err = agent.CreateSession(ctx, api.NewSession{Agent: "claude"})
	assert.NoError(t, err)
}

func TestCommandsInsideASessionAreLimitedByItsToken(t *testing.T) {
	a := harness.Start(t, harness.WithClaudeStandIn())
	parent, _ := harness.StartWithToken(a, true)

	output := a.MustRun("exec", parent.ID, `set -e; mkdir sub; cd sub
		child=$(andon new --agent claude --title helper)
		andon ls; andon show $child; andon diff $child
		andon send --no-wait $child hello; andon cancel $child; andon stop $child; andon logs $child
		andon wait $child || echo "wait gave a failure"
		andon rm $child || echo "rm was refused"`)

	for _, want := range []string{"helper", "by agent:" + parent.ID, "total: cost unknown", "cancelled", "was stopped", "rm was refused"} {
		assert.Contains(t, output, want)
	}
}

func TestClearingTheEnvironmentInASessionDoesNotGrantTheOperatorToken(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	s.Type(`env -i "$(command -v andon)" --data "` + a.Data + `" rules; echo "exit $?."` + "\r")
	assert.Contains(t, s.AwaitOutput("exit 1."), "a session's own token can't call")
}

func TestAStreamOpenedWithASessionTokenEndsWithTheSession(t *testing.T) {
	a := harness.Start(t, harness.WithClaudeStandIn())
	s, token := harness.StartWithToken(a, false)
	request := a.Request("GET", "/sessions/"+s.ID+"/events", "")
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", "text/event-stream")
	stream := a.Open(request)

	s.Stop()
	text, err := io.ReadAll(stream.Body)
	require.NoError(t, err)
	assert.Contains(t, string(text), "session.created")
}
