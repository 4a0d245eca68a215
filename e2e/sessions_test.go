package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// got passes a call's value on to a test that needs the call to succeed: got(call())(t).
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// failure keeps only a call's error.
func failure[T any](_ T, err error) error { return err }

func assertRefused(t *testing.T, err error, status int, code string) {
	t.Helper()
	if assert.Error(t, err, "expected %s", code) {
		problem := api.AsProblem(err)
		assert.Equal(t, fmt.Sprint(status, " ", code), fmt.Sprint(problem.Status, " ", problem.Code), problem.Detail)
	}
}

// scripted asks for a session that runs a shell script, with args as $1 and on.
func scripted(script string, args ...string) api.NewSession {
	return api.NewSession{Command: append([]string{"sh", "-c", script, "sh"}, args...)}
}

// inPlace spares a test the worktree that it has no use for.
func inPlace(request api.NewSession) api.NewSession {
	request.Worktree = new(false)
	return request
}

func running(a *harness.Andon, request api.NewSession) *harness.Session {
	s := a.Create(request)
	s.AwaitRunning()
	return s
}

func assertNothingMade(t *testing.T, a *harness.Andon) {
	t.Helper()
	assert.Equal(t, "main", a.Git(a.Repo, "branch", "--format=%(refname:short)"))
	assert.NotContains(t, a.Git(a.Repo, "worktree", "list"), "\n")
	for _, pattern := range []string{"worktrees/*/*", "run/*"} {
		assert.Empty(t, got(filepath.Glob(filepath.Join(a.Data, pattern)))(t))
	}
}

// pathWith makes a PATH that has only these programs.
func pathWith(t *testing.T, a *harness.Andon, programs ...string) string {
	t.Helper()
	dir := a.Path("only-" + strings.Join(programs, "-"))
	require.NoError(t, os.Mkdir(dir, 0o700))
	for _, name := range programs {
		require.NoError(t, os.Symlink(got(exec.LookPath(name))(t), filepath.Join(dir, name)))
	}
	return dir
}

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
		assertNothingMade(t, a)
		assert.NoError(t, failure(a.Client.Remove(a.Context(), ended.ID, api.RemoveOptions{})), cause)
	}
}

func TestAMissingTmuxIsNamed(t *testing.T) {
	a := harness.Install(t)
	a.Env = append(a.Env, "PATH="+pathWith(t, a, "git"))
	a.Restart()

	ended := a.Create(api.NewSession{}).AwaitStatus(api.Ended)

	assert.Equal(t, api.Failed, ended.EndReason)
	assert.Contains(t, ended.Error, "install tmux")
	assertNothingMade(t, a)
}

func TestAMinimalPathRunsAnAgentByItsFullName(t *testing.T) {
	a := harness.Install(t)
	path, agent := pathWith(t, a, "git", "tmux"), a.Path("my agent")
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
	session, tooLong := "/sessions/"+s.ID, strings.Repeat("x", api.MaxText+1)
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

	assert.Len(t, got(a.Client.Sessions(a.Context()))(t), 1)
	assert.Empty(t, s.Snapshot().Messages)
	assert.Empty(t, got(filepath.Glob(filepath.Join(a.Data, "env*", "*")))(t))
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
	assert.Empty(t, got(a.Client.Sessions(a.Context()))(t))
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	a, other := harness.Install(t), harness.Start(t)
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
	request := inPlace(scripted("pwd > where; echo written; exec cat"))
	request.Repo = a.Home
	s := running(a, request)
	s.AwaitOutput("written")

	assert.Equal(t, a.Home+"\n", a.ReadFile(filepath.Join(a.Home, "where")))
	assert.Nil(t, s.Now().Worktree)
	assert.False(t, s.Now().Can(api.CanDiff))
	assert.Equal(t, a.Home, got(a.Client.Status(a.Context(), s.ID))(t).Worktree.Path)
	assertRefused(t, failure(a.Client.Diff(a.Context(), s.ID, "")), http.StatusNotImplemented, api.CodeUnsupported)
}

func TestAnEndedSessionRefusesWhatNeedsAProgram(t *testing.T) {
	a := harness.Start(t)
	s, ctx := a.Puppet(), a.Context()
	s.Stop()
	for _, err := range []error{
		a.Client.Input(ctx, s.ID, api.Input{Keys: "a"}),
		a.Client.Resize(ctx, s.ID, api.Size{Cols: 50, Rows: 10}),
		failure(a.Client.SendMessage(ctx, s.ID, "a")),
		failure(a.Client.Cancel(ctx, s.ID)),
		failure(a.Client.Stop(ctx, s.ID)),
	} {
		assertRefused(t, err, http.StatusConflict, api.CodeSessionEnded)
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
		page = got(a.Client.SessionPage(a.Context(), page.Cursor, 3))(t)
		for _, s := range page.Sessions {
			listed = append(listed, s.ID)
		}
		// A removal behind the reader must not shift the next page.
		a.Session(page.Sessions[0].ID).Stop()
		got(a.Client.Remove(a.Context(), page.Sessions[0].ID, api.RemoveOptions{}))(t)
	}
	assert.Equal(t, made, listed)
}
