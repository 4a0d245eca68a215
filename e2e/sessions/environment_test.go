package sessions

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestASessionGetsTheEnvironmentOfTheCurrentCore(t *testing.T) {
	a := harness.Install(t)
	base := a.Env[:len(a.Env):len(a.Env)]
	a.Env = append(a.Env, "ONLY_FIRST=1", "BOTH=first")
	a.Restart()
	a.Puppet()
	request := harness.Script(harness.SaveEnvironment)
	request.Env = map[string]string{"GIVEN": "a 'b' \"c\"\n#{pane_id} $HOME;"}
	resumed := harness.RunSession(t, a, request)

	a.Env = append(base, "BOTH=second") //nolint:gocritic // the first core's variables are dropped
	a.Restart()
	harness.Must(a.Client.Resume(a.Context(), resumed.ID))(t)
	resumed.AwaitStatus(api.Ended)

	for _, s := range []*harness.Session{resumed, harness.RunSession(t, a, request)} {
		env := harness.EnvironmentOf(a, s)
		assert.Equal(t, "second", env["BOTH"])
		assert.NotContains(t, env, "ONLY_FIRST")
		assert.Equal(t, request.Env["GIVEN"], env["GIVEN"])
	}
}

func TestASessionGetsItsOwnVariablesButNotTheCoresTerminalOrToken(t *testing.T) {
	a := harness.Install(t)
	a.Env = append(a.Env, "ANDON_TOKEN=made-up", "TMUX="+a.Path("outer.tmux")+",1,0", "TMUX_PANE=%7", "COLUMNS=3",
		"GIT_DIR="+filepath.Join(a.Repo, ".git"))
	a.Restart()

	s := harness.RunSession(t, a, harness.Script(harness.SaveEnvironment+" && andon version"))

	env := harness.EnvironmentOf(a, s)
	for _, name := range []string{"TMUX", "TMUX_PANE", "COLUMNS", "GIT_DIR", "GOMAXPROCS"} {
		assert.NotContains(t, env, name)
	}
	assert.NotContains(t, a.ReadFile(s.Path("environment")), a.Token)
	assert.NotEqual(t, "made-up", env["ANDON_TOKEN"])
	assert.Equal(t, s.ID, env["ANDON_SESSION"])
	assert.Equal(t, strconv.Itoa(s.Get().Port), env["ANDON_PORT"])
	assert.Equal(t, s.Path(""), env["PWD"])
	assert.Contains(t, s.Output(), a.MustRun("version"))
}

func TestAnAgentGetsItsConfiguredArgumentsAndVariablesAsTheyAre(t *testing.T) {
	a := harness.Start(t, harness.WithConfig(`[agents.mine]
command = ['sh', '-c', 'printf "[%s]" "$@" "$A" "$B"', 'sh', ';', 'a\;', '#{pane_id}', '$HOME', '', '-t']
env = { A = 'agent', B = 'agent' }`))
	s := harness.RunSession(t, a, api.NewSession{Agent: "mine", Env: map[string]string{"B": "session"}})
	assert.Equal(t, `[;][a\;][#{pane_id}][$HOME][][-t][agent][session]`, s.Output())
}

func TestTextIsUTF8WhenTheCoreHasNoLocale(t *testing.T) {
	a := harness.Start(t, harness.WithEnv("LANG=", "TERM="))
	s := harness.RunSession(t, a, harness.Script("echo é世界; locale charmap"))
	assert.Contains(t, s.Watch().Text(), "é世界\r\nUTF-8")
}

func TestTheUsersTmuxAndGitSettingsChangeNothing(t *testing.T) {
	a := harness.Install(t)
	for _, file := range []string{".tmux.conf", ".config/tmux/tmux.conf"} {
		a.WriteFile(filepath.Join(a.Home, file), "set -g destroy-unattached on\nset -g window-size manual\n"+
			"set -g default-shell /bin/false\nrun-shell 'touch "+a.Path("ran")+"'\n")
	}
	a.WriteFile(a.Path("tool"), "#!/bin/sh\ntouch "+a.Path("ran")+"\nexit 1\n")
	require.NoError(t, os.Chmod(a.Path("tool"), 0o700))
	for name, value := range map[string]string{
		"color.ui": "always", "core.pager": a.Path("tool"), "diff.external": a.Path("tool"), "diff.noprefix": "true",
		"diff.context": "0", "diff.renames": "false", "status.showUntrackedFiles": "no", "status.branch": "true",
		"branch.autoSetupMerge": "always", "commit.gpgSign": "true", "gpg.program": a.Path("tool"), "core.abbrev": "4",
	} {
		a.Git(a.Repo, "config", "--global", name, value)
	}
	a.Restart()

	s := harness.RunSession(t, a, harness.Script("echo more >> README.md; echo new > new"))

	assert.Equal(t, []api.FileStatus{{Path: "README.md", Index: " ", Worktree: "M"}, {Path: "new", Index: "?", Worktree: "?"}},
		harness.Must(a.Client.Status(a.Context(), s.ID))(t).Git)
	assert.Contains(t, harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Files[0].Patch,
		"--- a/README.md\n+++ b/README.md\n@@ -1 +1,2 @@\n hello\n+more\n")
	assert.NotEmpty(t, harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t).TrashRef)
	assert.NoFileExists(t, a.Path("ran"))
}

func TestTheDataFolderMayHaveAnyName(t *testing.T) {
	for kind, name := range map[string]string{
		"long":  strings.Repeat("long", 50) + "/" + strings.Repeat("er", 50),
		"tmux":  "#(cd; touch ran) #{pid} %s %1;",
		"shell": `a'b"c $(cd;touch ran) \ 项`,
		"URL":   "a?mode=ro&b=%41#c",
	} {
		t.Run(kind, func(t *testing.T) {
			a := harness.Install(t)
			a.Data = a.Path(name)
			a.Env = append(a.Env, "ANDON_DATA="+a.Data, "XDG_RUNTIME_DIR="+a.Path("tmp"))
			a.Restart()
			s := a.Shell()
			defer func() { _, _ = a.Client.Stop(a.Context(), s.ID) }() // The harness can't find the sockets of such a folder, so it would not stop the session.

			a.Kill()
			require.NoError(t, os.RemoveAll(a.Path("tmp")))
			a.Restart()
			viewer := s.Watch()
			s.Input(api.InputPaste, `echo new > new; command -v andon; echo step$((1+1))`)
			s.Type("\r")

			assert.Contains(t, viewer.AwaitText("step2"), a.Data+"/bin/andon\r\n")
			assert.Len(t, harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Files, 1)
			assert.Equal(t, api.Stopped, s.Stop().EndReason)
			assert.Contains(t, s.Output(), "step2")
			harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t)
			assert.NoFileExists(t, filepath.Join(a.Home, "ran"))
		})
	}
}
