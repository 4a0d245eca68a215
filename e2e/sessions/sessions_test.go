package sessions

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestASessionThatCannotStartSaysWhyAndLeavesNothing(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("[agents.gone]\ncommand = ['no-such-agent']\n"))
	a.Git(a.Path(""), "init", "empty")
	for cause, request := range map[string]api.NewSession{
		"is not a git repository":    {Repo: a.Home},
		"there is no folder at":      {Repo: a.Path("nowhere")},
		"nowhere":                    {Repo: a.Path("nowhere"), Worktree: new(false)},
		"has no commits":             {Repo: a.Path("empty")},
		`"nope" is not a branch`:     {Base: "nope"},
		`"--orphan" is not a branch`: {Base: "--orphan"},
		`there is no agent "nobody"`: {Agent: "nobody"},
		"no-such-agent on the PATH":  {Agent: "gone"},
		"not executable":             {Command: []string{filepath.Join(a.Repo, "README.md")}},
	} {
		ended := a.Create(request).AwaitStatus(api.Ended)
		assert.Equal(t, api.Failed, ended.EndReason, cause)
		why, next, _ := strings.Cut(ended.Error, "\n")
		assert.Contains(t, why, cause)
		assert.NotEmpty(t, next, "the next step after: %s", why)
		harness.AssertNothingMade(t, a)
		assert.NoError(t, harness.ErrorOf(a.Client.Remove(a.Context(), ended.ID, api.RemoveOptions{})), cause)
	}
}

func TestAMissingTmuxIsNamed(t *testing.T) {
	a := harness.Install(t)
	a.Env = append(a.Env, "PATH="+harness.PathWith(t, a, "git"))
	a.Restart()

	ended := a.Create(api.NewSession{}).AwaitStatus(api.Ended)

	assert.Equal(t, api.Failed, ended.EndReason)
	assert.Contains(t, ended.Error, "install tmux")
	harness.AssertNothingMade(t, a)
}

func TestAMinimalPathRunsAnAgentByItsFullName(t *testing.T) {
	a := harness.Install(t)
	path := harness.PathWith(t, a, "git", "tmux")
	agent := a.Path("my agent")
	require.NoError(t, os.Symlink(harness.PuppetPath(t), agent))
	a.Env = append(a.Env, "PATH="+path)
	a.Restart()

	s := a.Create(api.NewSession{Command: []string{agent, "-exit", "0"}})
	assert.Equal(t, api.Exited, s.AwaitStatus(api.Ended).EndReason)
	assert.Equal(t, "ready\r\n", s.Output())

	assert.Contains(t, a.Create(api.NewSession{Command: []string{"missing"}}).AwaitStatus(api.Ended).Error, path)

	early := a.Create(api.NewSession{Command: []string{agent, "-lines", "1", "-exit", "7"}}).AwaitStatus(api.Ended)
	assert.Equal(t, new(7), early.ExitCode)
	assert.Contains(t, early.Error, "line 1")
}

func TestABadRequestIsRefusedAndChangesNothing(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	session := "/sessions/" + s.ID
	tooLong := strings.Repeat("x", api.MaxText+1)
	for _, c := range []struct{ method, path, body, want string }{
		{"POST", "/sessions", `{`, "400 bad_request"},
		{"POST", "/sessions", `{"promt": "x"}`, "422 bad_request"},
		{"POST", "/sessions", `{"cols": -1}`, "422 bad_request"},
		{"POST", "/sessions", `{"command": "ls"}`, "422 bad_request"},
		{"POST", "/sessions", `{"command": [""]}`, "422 bad_command"},
		{"POST", "/sessions", `{"command": ["a\u0000b"]}`, "422 bad_text"},
		{"POST", "/sessions", `{"agent": "shell", "command": ["ls"]}`, "422 agent_and_command"},
		{"POST", "/sessions", `{"env": {"A=B": "c"}}`, "422 bad_env"},
		{"POST", "/sessions", `{"runtime": "nope", "env": {"A": "b"}}`, "422 unknown_runtime"},
		{"POST", "/sessions", `{"prompt": "` + tooLong + `"}`, "413 too_large"},
		{"POST", "/sessions", `{"title": "` + strings.Repeat("x", api.MaxTitle+1) + `"}`, "422 title_too_long"},
		{"POST", session + "/messages", `{"text": " "}`, "422 empty_message"},
		{"POST", session + "/messages", `{"text": "` + tooLong + `"}`, "413 too_large"},
		{"POST", session + "/input", `{"keys": ""}`, "422 empty_input"},
		{"POST", session + "/input", `{"keys": "` + tooLong + `"}`, "413 too_large"},
		{"POST", session + "/input", `{"keys": "Up Entr", "mode": "keys"}`, "422 unknown_key"},
		{"POST", session + "/input", `{"keys": "a;", "mode": "keys"}`, "422 unknown_key"},
		{"POST", session + "/input", `{"keys": "SIGNOPE", "mode": "signal"}`, "422 unknown_signal"},
		{"POST", session + "/input", `{"keys": "a", "mode": "morse"}`, "422 bad_request"},
		{"POST", session + "/resize", `{"cols": 0, "rows": 10}`, "422 bad_request"},
		{"POST", session + "/resize", `{"cols": 1001, "rows": 10}`, "422 bad_request"},
		{"POST", session + "/resume", "", "409 session_live"},
		{"DELETE", session + "?force=true", "", "409 session_live"},
		{"GET", session + "/recording?format=gif", "", "422 bad_request"},
		{"GET", "/events?cursor=nope", "", "400 bad_cursor"},
		{"GET", "/events?limit=1001", "", "422 bad_request"},
		{"GET", "/sessions?cursor=nope", "", "400 bad_cursor"},
		{"GET", "/sessions/..%2F..%2Frun/recording", "", "404 unknown_session"},
		{"GET", "/nowhere", "", "404 unknown_route"},
	} {
		answer := a.Do(a.Request(c.method, c.path, c.body))
		assert.Equal(t, c.want, fmt.Sprint(answer.Status, " ", answer.Problem().Code), "%s %s %.80s", c.method, c.path, c.body)
		assert.Equal(t, "application/problem+json", answer.Header.Get("Content-Type"))
		assert.Less(t, len(answer.Body), 2000, "a refusal does not repeat the request")
	}

	assert.Len(t, harness.Must(a.Client.Sessions(a.Context()))(t), 1)
	assert.Empty(t, s.Snapshot().Messages)
	assert.Empty(t, harness.Must(filepath.Glob(filepath.Join(a.Data, "env*", "*")))(t))
	s.Type(".")
	s.AwaitTyped(".")
}

func TestAnOversizedBodyIsRefusedWithOrWithoutALength(t *testing.T) {
	a := harness.Start(t)
	body := `{"title": "a"` + strings.Repeat(" ", api.MaxBody) + "}"
	for _, length := range []int64{int64(len(body)), -1} {
		request := a.Request("POST", "/sessions", body)
		request.ContentLength = length
		answer := a.Do(request)
		assert.Equal(t, http.StatusRequestEntityTooLarge, answer.Status)
		assert.Equal(t, "too_large", answer.Problem().Code)
	}
	assert.Empty(t, harness.Must(a.Client.Sessions(a.Context()))(t))
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	a := harness.Install(t)
	other := harness.Start(t)
	a.WriteFile(a.Path("typo.toml"), "alowed_hosts = []\n")
	for cause, flags := range map[string][]string{
		"the port is in use": {"--listen", strings.TrimPrefix(other.URL, "http://")},
		"alowed_hosts":       {"--config", a.Path("typo.toml")},
		"index.html":         {"--ui", a.Home},
		"colon":              {"--data", a.Path("a:b")},
		"data folder":        {"--data", a.Config},
	} {
		result := a.Run(append([]string{"serve"}, flags...)...)
		assert.NotZero(t, result.Code, cause)
		assert.Contains(t, result.Stderr, cause)
		assert.Zero(t, a.CoreFile())
	}
}

func TestASessionWithoutAWorktreeRunsInAnyFolder(t *testing.T) {
	a := harness.Start(t)
	request := harness.InPlace(harness.Script("pwd > where; echo written; exec cat"))
	request.Repo = a.Home
	s := harness.StartSession(a, request)
	s.AwaitOutput("written")

	assert.Equal(t, a.Home+"\n", a.ReadFile(filepath.Join(a.Home, "where")))
	assert.Nil(t, s.Get().Worktree)
	assert.False(t, s.Get().Can(api.CanDiff))
	assert.Equal(t, a.Home, harness.Must(a.Client.Status(a.Context(), s.ID))(t).Worktree.Path)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Diff(a.Context(), s.ID, "")), http.StatusNotImplemented, api.CodeUnsupported)
}

func TestAnEndedSessionRefusesWhatNeedsAProgram(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	ctx := a.Context()
	s.Stop()
	for _, err := range []error{
		a.Client.Input(ctx, s.ID, api.Input{Keys: "a"}),
		a.Client.Resize(ctx, s.ID, api.Size{Cols: 50, Rows: 10}),
		harness.ErrorOf(a.Client.SendMessage(ctx, s.ID, "a")),
		harness.ErrorOf(a.Client.Cancel(ctx, s.ID)),
		harness.ErrorOf(a.Client.Stop(ctx, s.ID)),
	} {
		harness.AssertRefused(t, err, http.StatusConflict, api.CodeSessionEnded)
	}
}

func TestTheListIsPagedWithNoSessionMissedOrRepeated(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	assert.Contains(t, a.Do(a.Request("GET", "/sessions", "")).Body, `"sessions":[]`)
	var made, listed []string
	for range 7 {
		made = append(made, a.Create(api.NewSession{}).ID)
	}
	for page := (api.SessionPage{More: true}); page.More; {
		page = harness.Must(a.Client.SessionPage(a.Context(), page.Cursor, 3))(t)
		for _, s := range page.Sessions {
			listed = append(listed, s.ID)
		}
		// Removing a session from an earlier page must not shift the next page.
		a.Session(page.Sessions[0].ID).Stop()
		harness.Must(a.Client.Remove(a.Context(), page.Sessions[0].ID, api.RemoveOptions{}))(t)
	}
	assert.Equal(t, made, listed)
}
