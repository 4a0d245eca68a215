package access

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// filesContaining returns the files in the data folder that contain a text, as relative paths.
func filesContaining(t *testing.T, a *harness.Andon, text string) (paths []string) {
	t.Helper()
	data := os.DirFS(a.Data)
	require.NoError(t, fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		// A file that has been deleted in the meantime reads as empty.
		if content, _ := fs.ReadFile(data, path); strings.Contains(string(content), text) {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

// visibleText returns the text in which a secret must never appear: the core's output, its API responses,
// and the command lines of the core's processes and of a running session's.
func visibleText(t *testing.T, a *harness.Andon, live *harness.Session) string {
	t.Helper()
	shown := []string{a.Core().Stdout(), a.Core().Stderr()}
	for _, path := range []string{"/events", "/sessions", "/sessions/" + live.ID, "/workers", "/info"} {
		shown = append(shown, a.Do(a.Request("GET", path, "")).Body)
	}
	for _, pid := range append(harness.ProcessTree(t, a.Core().PID()), harness.ProcessesOf(t, live)...) {
		argv, _ := (&process.Process{Pid: int32(pid)}).Cmdline()
		shown = append(shown, argv)
	}
	return strings.Join(shown, "\n")
}

func TestASecretInTheEnvironmentIsNeverLoggedOrStored(t *testing.T) {
	a := harness.Start(t, harness.WithEnv("MY_API_KEY=made-up-inherited"), harness.WithConfig(`[agents.leaky]
command = ['sh', '-c', 'echo "rejected: $GIVEN $CONFIGURED $MY_API_KEY"; exit 1']
env = { CONFIGURED = 'made-up-configured' }`))
	env := map[string]string{"GIVEN": "made-up-given"}
	live := harness.StartSession(a, api.NewSession{Env: env})
	a.Create(api.NewSession{Env: env, Command: []string{"missing"}}).AwaitStatus(api.Ended)
	leaky := a.Create(api.NewSession{Env: env, Agent: "leaky"})
	assert.Contains(t, leaky.AwaitStatus(api.Ended).Error, "rejected:")
	for _, bad := range []string{`{"env": {"A": ["made-up-refused"]}}`, `{"env": {"A=made-up-refused": ""}}`, `{"env": {"A": "made-up-refused"}, "typo": 1}`} {
		assert.NotContains(t, a.Do(a.Request("POST", "/sessions", bad)).Body, "made-up")
	}

	assert.NotContains(t, visibleText(t, a, live), "made-up")

	live.Stop()
	for _, s := range harness.Must(a.Client.Sessions(a.Context()))(t) {
		harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{}))(t)
	}
	assert.Empty(t, filesContaining(t, a, "made-up"))
}

func TestAPasswordTypedAtAPromptIsNeverStored(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`stty -echo; echo password:; read a; read b; read c; echo "read ${#a} ${#b} ${#c}"; exec cat`))
	s.AwaitOutput("password:")
	s.Watch()

	s.Type("made-up\r")
	s.Input(api.InputPaste, "made-up\n")
	s.Input(api.InputKeys, "m a d e - u p Enter")
	s.AwaitOutput("read 7 7 7")

	assert.NotContains(t, visibleText(t, a, s), "made-up")
	assert.Empty(t, filesContaining(t, a, "made-up"))
	assert.Empty(t, s.Tmux().Run("list-buffers"))
}

func TestEveryInputIsAuditedWithoutItsText(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	s.Type("é1\r")
	s.Input(api.InputKeys, "p w Space C-c")
	s.Input(api.InputPaste, "a\nb")
	s.Input(api.InputSignal, "SIGWINCH")
	s.Stop()
	require.Error(t, a.Client.Input(a.Context(), s.ID, api.Input{Keys: "late"}))
	a.Kill()
	a.Restart()

	var audits []api.Payload
	for _, event := range s.Events("input") {
		assert.Equal(t, "operator", event.Actor)
		assert.NotZero(t, event.Time)
		audits = append(audits, event.Payload)
	}
	assert.Equal(t, []api.Payload{
		api.InputSent{Mode: api.InputLiteral, Length: 4, Control: []string{"Enter"}},
		api.InputSent{Mode: api.InputKeys, Length: 13, Control: []string{"C-c"}},
		api.InputSent{Mode: api.InputPaste, Length: 3},
		api.InputSent{Mode: api.InputSignal, Length: 8, Control: []string{"SIGWINCH"}},
		api.InputSent{Mode: api.InputLiteral, Length: 4, Failed: api.CodeSessionEnded},
	}, audits)
}

func TestOnlyTheOwnerCanReadTheDataFiles(t *testing.T) {
	a := harness.Start(t)
	harness.RunSession(t, a, harness.Script("true"))
	s := harness.StartSession(a, api.NewSession{Env: map[string]string{"A": "b"}})
	a.WriteFile(s.Path("new"), "text")
	harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t)

	require.NoError(t, filepath.WalkDir(a.Data, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && entry.Type() != fs.ModeSymlink {
			assert.Zero(t, info.Mode()&0o077, "%s is %v", path, info.Mode())
		}
		// Git chooses the modes of its own files. They are safe, because the folder above them is private.
		if path == filepath.Join(a.Data, "worktrees") || entry.Name() == "git" {
			return fs.SkipDir
		}
		return nil
	}))
}
