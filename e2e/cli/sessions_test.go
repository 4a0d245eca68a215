package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestNewStartsASessionAsItsFlagsSay(t *testing.T) {
	a := harness.Start(t)
	a.Git(a.Repo, "branch", "release")
	a.WriteFile(filepath.Join(a.Repo, ".gitignore"), ".env\n")
	a.WriteFile(filepath.Join(a.Repo, ".env"), "")
	cmd := a.Command("new", "--agent", "shell", "--repo", "../repo", "--title", "Fix it", "--base", "release", "--env", "A=1,2", "--env", "B", `echo "$A+$B"`)
	cmd.Dir = a.Home
	cmd.Env = append(cmd.Env, "B=3")

	result := a.Spawn(cmd).Wait()

	require.Zero(t, result.Code, result.Stderr)
	assert.Contains(t, result.Stderr, ".env", "the notice of an ignored file that was not copied")
	s := a.Session(strings.TrimSpace(result.Stdout))
	now := s.Get()
	assert.True(t, now.Status.Running())
	assert.Equal(t, []string{a.Repo, "Fix it", "release"}, []string{now.Repo, now.Title, now.Worktree.Base})
	s.AwaitOutput("1,2+3")
}

func TestNewSaysWhyASessionDidNotStart(t *testing.T) {
	a := harness.Start(t)

	for want, args := range map[string][]string{
		"--no-worktree":   {"--repo", a.Home},
		"no-such-base":    {"--base", "no-such-base"},
		"no-such-agent":   {"--agent", "no-such-agent"},
		"no-such-program": {"--", "no-such-program"},
		"exited with 3":   {"--", "sh", "-c", "exit 3"},
		"last words":      {"--", "sh", "-c", "echo last words; exit 3"},
	} {
		result := a.Run(append([]string{"new"}, args...)...)
		assert.Equal(t, 1, result.Code, want)
		assert.Contains(t, result.Stderr, want)
	}
	assert.Zero(t, a.Run("new", "--no-worktree", "--repo", a.Home, "--", "true").Code, "a quick success")
}

func TestNewSaysWhatItIsWaitingFor(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))

	waiting := a.Spawn(a.Command("new"))
	waiting.AwaitOutput("waiting for a worker")
	a.MustRun("cancel", strings.TrimSpace(waiting.Stdout()))

	assert.Equal(t, 1, waiting.Wait().Code)
}

func TestTablesLineUpAndEscapeControlCharacters(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	a.Create(api.NewSession{Repo: a.Path("项目"), Title: "T1"})
	s := a.Create(api.NewSession{Repo: a.Path("a\x1b[2J\nb"), Title: "T2", Prompt: "x\x1b]0;y\a\u202ez"})

	lines := strings.Split(a.MustRun("ls"), "\n")

	require.Len(t, lines, 3)
	for i, title := range []string{"TITLE", "T1", "T2"} {
		before, _, _ := strings.Cut(lines[i], "  "+title)
		assert.Equal(t, strings.Index(lines[0], "  TITLE"), ansi.StringWidth(before), lines[i])
	}
	assert.Contains(t, lines[2], `a\x1b[2J\nb`)
	for _, command := range []string{"show", "logs"} {
		output := a.MustRun(command, s.ID)
		assert.Contains(t, output, `x\x1b]0;y\a\u202ez`, command)
		assert.NotContains(t, output, "\x1b", command)
	}
}

func TestAnIDPrefixMustNameExactlyOneSession(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})
	assert.Equal(t, s.ID, harness.Decode[api.Snapshot](t, a.MustRun("show", s.ID[:1], "--json")).Session.ID)

	assert.Equal(t, 2, a.Run("stop", "").Code)
	assert.Contains(t, a.Run("stop", s.ID, "no-such-id").Stderr, "no session's id starts with")
	assert.Equal(t, api.Queued, s.Get().Status, "a mistake in any id must stop nothing")

	for a.Create(api.NewSession{}).ID[0] != s.ID[0] {
		continue
	}
	assert.Contains(t, a.Run("show", s.ID[:1]).Stderr, "starts the ids of 2 sessions")
}

func TestSendDeliversMessagesAndEveryKindOfInput(t *testing.T) {
	a := harness.Start(t)
	signals := a.Path("signals")
	s := a.Puppet("-paste", "-ignore", "TERM", "-signals", signals)

	a.MustRun("send", s.ID, "--literal", "--", "-n;")
	a.MustRun("send", s.ID, "--keys", "C-a", "Enter")
	require.Zero(t, harness.RunWithInput(a, "a\nb\n", "send", s.ID, "--paste").Code)
	s.AwaitTyped("-n;\x01\r\x1b[200~a\nb\n\x1b[201~")

	a.MustRun("send", s.ID, "--signal", "term")
	a.Await("the signal", func() bool { return a.ReadFile(signals) == "SIGTERM\n" })

	message := harness.Decode[api.Message](t, harness.RunWithInput(a, "from stdin\n", "send", s.ID, "--json").Stdout)
	assert.Equal(t, "from stdin", message.Text)
	assert.Equal(t, api.MessageDelivered, message.State)
	a.Await("the message", func() bool { return strings.Contains(s.Typed(), "from stdin") })
}

func TestSendFailsWhenItsTextDoesNotArrive(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})

	assert.Contains(t, harness.RunWithInput(a, "caf\xe9", "send", s.ID).Stderr, "not UTF-8")
	assert.Contains(t, harness.RunWithInput(a, strings.Repeat("x", api.MaxText+1), "send", s.ID).Stderr, "over the limit")
	assert.Contains(t, a.Run("send", s.ID, "--keys", "Entr").Stderr, "not the name of a key")

	sending := a.Spawn(a.Command("send", s.ID, "hello"))
	s.AwaitEvents("message.created", 1)
	a.MustRun("cancel", s.ID)
	result := sending.Wait()
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "not delivered")
}

func TestWaitSurvivesARestartAndExitsWithTheSessionsCode(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-exit", "7")
	waiting := a.Spawn(a.Command("wait", s.ID))
	s.AwaitStatus(api.Idle)
	assert.Equal(t, 124, a.Run("wait", s.ID, "--timeout", "100ms").Code)
	waiting.AwaitOutput("waiting for " + s.ID)

	a.Kill()
	waiting.AwaitOutput("lost the core")
	s.Tmux().Run("send-keys", "x")
	a.Restart()

	result := waiting.Wait()
	assert.Equal(t, 7, result.Code)
	assert.Equal(t, s.ID+"  exited 7\n", result.Stdout)
}

func TestWaitSucceedsOnlyIfEverySessionDid(t *testing.T) {
	a := harness.Start(t)
	good := a.Create(api.NewSession{Command: []string{"true"}})
	stopped := a.NewSession("shell", "")
	assert.Equal(t, stopped.ID+"  stopped", a.MustRun("stop", stopped.ID))

	assert.Zero(t, a.Run("wait", good.ID).Code)
	result := a.Run("wait", good.ID, stopped.ID, "--json")
	assert.NotZero(t, result.Code)
	assert.Len(t, harness.Decode[[]api.Session](t, result.Stdout), 2)
}

func TestLogsFiltersAndFollowsEachEventOnce(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{Prompt: "first"})
	say := func(text string) {
		_, err := a.Client.SendMessage(a.Context(), s.ID, text)
		require.NoError(t, err)
	}
	say("second")
	say("third")
	assert.Regexp(t, `^[^\n]+message.created +second$`, a.MustRun("logs", s.ID, "--search", "SECOND"))

	following := a.Spawn(a.Command("logs", "--follow", "--tail", "2", "--type", "message", "--json"))
	following.AwaitOutput("third")
	a.Kill()
	a.Restart()
	say("fourth")
	following.AwaitOutput("fourth")

	var texts []api.Payload
	for line := range strings.Lines(following.Stdout()) {
		texts = append(texts, harness.Decode[api.Event](t, line).Payload)
	}
	events := s.Events("message")
	assert.Equal(t, []api.Payload{events[1].Payload, events[2].Payload, events[3].Payload}, texts)
}

func TestLogsPrintsTheRecording(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-lines", "2", "-color", "-exit", "0")
	s.AwaitStatus(api.Ended)

	assert.Equal(t, s.Output(), a.Run("logs", s.ID, "--recording", "raw").Stdout)
	header, _, _ := strings.Cut(a.MustRun("logs", s.ID, "--recording", "asciicast"), "\n")
	assert.Equal(t, 2, harness.Decode[struct{ Version int }](t, header).Version)
}

func TestOneCommandResumesEveryLostSessionAfterAReboot(t *testing.T) {
	a := harness.Start(t)
	lost := []*harness.Session{a.Shell(), a.Shell()}
	stopped := a.Shell()
	stopped.Stop()
	a.Kill()
	for _, s := range lost {
		holder, err := strconv.Atoi(s.Tmux().Format("#{pane_pid}"))
		require.NoError(t, err)
		s.Tmux().Run("kill-server")
		a.Await("the holder to go, as in a reboot", func() bool { return !harness.IsAlive(holder) })
	}

	assert.Equal(t, lost[0].ID+"  resumed\n"+lost[1].ID+"  resumed", a.MustRun("resume", "--lost"))

	assert.Equal(t, lost[0].ID+"\n"+lost[1].ID, a.MustRun("ls", "--live", "-q"))
}

func TestRmSaysWhereWorkWent(t *testing.T) {
	a := harness.Start(t)
	clean := a.Shell()
	committed := a.Shell()
	dirty := a.Shell()
	live := a.Shell()
	a.WriteFile(committed.Path("work"), "committed")
	a.Commit(committed.Path(""), "Work")
	a.WriteFile(dirty.Path("work"), "unsaved")
	branch := committed.Get().Worktree.Branch
	a.MustRun("stop", clean.ID, committed.ID, dirty.ID)

	assert.Equal(t, clean.ID+"  removed\n"+committed.ID+"  kept: not merged\n"+dirty.ID+"  kept: unsaved work", a.MustRun("rm", "--merged"))
	assert.Contains(t, a.MustRun("logs", clean.ID), "session.removed")

	result := a.Run("rm", dirty.ID, live.ID, committed.ID)
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "--force")
	assert.Equal(t, committed.ID+"  removed; its commits stay on "+branch+"\n", result.Stdout)

	removals := harness.Decode[[]api.Removal](t, a.MustRun("rm", "--force", "--json", dirty.ID))
	assert.Equal(t, "unsaved", a.Git(a.Repo, "show", removals[0].TrashRef+":work"))
	assert.Equal(t, live.ID, a.MustRun("ls", "-q"))
}

func TestDiffIsAWholePatchThatGitApplies(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	files := map[string]string{"README.md": "changed\n", "新 \"file\"": "no final newline", "large": strings.Repeat("a line of text\n", 50_000)}
	for name, text := range files {
		a.WriteFile(s.Path(name), text)
	}
	listed, err := a.Client.Diff(a.Context(), s.ID, "")
	require.NoError(t, err)
	require.True(t, listed.Files[1].Omitted, "the large file must need a request of its own")

	a.WriteFile(a.Path("patch"), a.Run("diff", s.ID).Stdout)
	a.Git(a.Repo, "apply", a.Path("patch"))

	for name, text := range files {
		assert.Equal(t, text, a.ReadFile(filepath.Join(a.Repo, name)))
	}
	assert.Regexp(t, `(?s)^modified +\+1 -1 +README.md\n.*3 files \+50002 -1$`, a.MustRun("diff", s.ID, "--stat"))
	assert.Contains(t, a.MustRun("show", s.ID), `?? 新 "file"`)

	readOnly, err := os.Open(a.Path("patch"))
	require.NoError(t, err)
	defer readOnly.Close()
	cmd := a.Command("diff", s.ID)
	cmd.Stdout = readOnly
	assert.Error(t, cmd.Run(), "a patch that could not be written is a failure")
}
