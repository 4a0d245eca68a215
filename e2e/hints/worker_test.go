package hints

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func failedStart(t *testing.T, a *harness.Andon, request api.NewSession) *harness.Session {
	t.Helper()
	s := a.Create(request)
	require.NotEmpty(t, s.AwaitStatus(api.Ended).Error)
	return s
}

func resumeUntilRunning(t *testing.T, a *harness.Andon, s *harness.Session) {
	t.Helper()
	_, err := a.Client.Resume(a.Context(), s.ID)
	require.NoError(t, err)
	s.AwaitRunning()
}

func TestAProgramThatCannotRunStartsOnceItsHintIsFollowed(t *testing.T) {
	a := harness.Start(t)
	program := a.Path("tool")
	a.WriteFile(program, "#!/bin/sh\nexec cat\n")
	a.WriteFile(a.Config, "[agents.tool]\ncommand = [\"no-such-tool\"]\n")
	assert.Contains(t, failedStart(t, a, api.NewSession{Agent: "tool"}).Get().Error, "give its full path in the config")

	a.WriteFile(a.Config, "[agents.tool]\ncommand = [\""+program+"\"]\n")
	s := failedStart(t, a, api.NewSession{Agent: "tool"})
	assert.Contains(t, s.Get().Error, "check its path and its mode")

	require.NoError(t, os.Chmod(program, 0o700))
	resumeUntilRunning(t, a, s)
}

func TestASessionWithoutAWorktreeResumesOnceItsFolderIsPutBack(t *testing.T) {
	a := harness.Start(t)
	folder := a.Path("notes")
	require.NoError(t, os.Mkdir(folder, 0o700))
	s := a.Create(api.NewSession{Repo: folder, Worktree: new(false)})
	s.AwaitRunning()
	s.Stop()
	require.NoError(t, os.Rename(folder, folder+".moved"))

	_, err := a.Client.Resume(a.Context(), s.ID)
	require.NoError(t, err)
	assert.Contains(t, s.AwaitStatus(api.Ended).Error, "put the folder back")

	require.NoError(t, os.Rename(folder+".moved", folder))
	resumeUntilRunning(t, a, s)
}

func TestEitherHintForALockedBDRemovesTheSession(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-forced"}, harness.Bead{ID: "t-retried"})
	forced := harness.FinishBead(a, "t-forced")
	retried := harness.FinishBead(a, "t-retried")
	for _, s := range []*harness.Session{forced, retried} {
		a.Git(s.Path("."), "add", ".")
		a.Git(s.Path("."), "commit", "-m", "Work")
	}
	branches := a.Git(a.Repo, "for-each-ref", "refs/heads")
	unlock := a.Beads.Lock()

	_, err := a.Client.Remove(a.Context(), forced.ID, api.RemoveOptions{})
	require.ErrorContains(t, err, "`andon rm --force "+forced.ID+"`, which leaves the bead claimed")
	a.MustRun("rm", "--force", forced.ID)
	_, err = a.Client.Remove(a.Context(), retried.ID, api.RemoveOptions{})
	require.ErrorContains(t, err, "try again once bd works")
	unlock()
	a.MustRun("rm", retried.ID)

	assert.Equal(t, "in_progress", a.Beads.Get("t-forced").Status)
	assert.Equal(t, "open", a.Beads.Get("t-retried").Status)
	assert.Equal(t, branches, a.Git(a.Repo, "for-each-ref", "refs/heads"))
}

func TestABeadStartsOnceTheProblemInItsHintIsFixed(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-first"}, harness.Bead{ID: "t-next", BlockedBy: []string{"t-first"}})

	unlock := a.Beads.Lock()
	s := failedStart(t, a, api.NewSession{Bead: "t-next"})
	assert.Contains(t, s.Get().Error, "end whatever holds the database")
	unlock()
	harness.Resume(t, a, s)
	assert.Contains(t, s.AwaitStatus(api.Ended).Error, "finish that first")

	a.Beads.Run("close", "t-first")
	resumeUntilRunning(t, a, s)
}

func TestEitherHintForARunningCommandRemovesTheSession(t *testing.T) {
	a := harness.Start(t)
	for _, force := range []bool{false, true} {
		s := harness.RunSession(t, a, harness.Script(":"))
		gate := a.Path("gate-" + s.ID)
		command := a.Spawn(a.Command("exec", s.ID, "echo begun; until [ -e "+gate+" ]; do sleep 0.02; done"))
		command.AwaitOutput("begun")
		_, err := a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{})
		require.ErrorContains(t, err, "wait for it, or remove the session with --force")

		if force {
			a.MustRun("rm", "--force", s.ID)
			assert.NotZero(t, command.Wait().Code)
		} else {
			a.WriteFile(gate, "")
			assert.Zero(t, command.Wait().Code)
			a.MustRun("rm", s.ID)
		}
	}
}

func TestWorkLandsOnceItHasACheckAndTheBaseStopsMoving(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo > work"))
	request := api.NewLanding{Unreviewed: true}
	assert.Contains(t, harness.FailToLand(t, a, s, request, api.LandError).Output, "set check for the repository")

	harness.ConfigureRepo(a, `check = '[ -e "$HOME/still" ] || git -C "$HOME/../repo" commit --allow-empty -m Moved'`)
	harness.QueueLanding(t, a, s, request)
	harness.AwaitLandingEnd(a, s)
	assert.Contains(t, harness.AwaitPayload[api.LandFailed](s, 2).Output, "land again")

	a.WriteFile(a.Path("home/still"), "")
	harness.QueueLanding(t, a, s, request)
	harness.RequireLanded(t, a, s)
	assert.FileExists(t, a.Path("repo/work"))
}

func TestAMessageThatWasRefusedArrivesWhenItIsSentAgainAsAdvised(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic"})
	s.AwaitStatus(api.Idle)
	s.Type("draft")
	assert.Contains(t, s.AwaitMessage(s.Send("message"), api.MessageFailed), "send it or clear it in the terminal, then send this again")

	s.Input(api.InputKeys, "Enter")
	s.Deliver("message")

	s.AwaitMimicLog("draft", "message")
}

func TestALineThatIsTooLongArrivesOnceItIsBrokenUp(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script("cat > typed"))
	parts := slices.Repeat([]string{strings.Repeat("x", 900)}, 6)
	assert.Contains(t, a.Run("send", s.ID, "--literal", strings.Join(parts, "")).Stderr, "break the line up")

	s.Type(strings.Join(parts, "\r") + "\r")

	a.Await("every line", func() bool { return a.ReadFile(s.Path("typed")) == strings.Join(parts, "\n")+"\n" })
}

func TestASessionStartsOnceTheProgramsThatItsHintsNameAreInstalled(t *testing.T) {
	a := harness.Install(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	bin := harness.PathWith(t, a, "sh", "cat")
	a.Env = append(a.Env, "PATH="+bin)
	a.Restart()
	missing := map[string]string{
		"install git":         harness.Must(exec.LookPath("git"))(t),
		"install tmux":        harness.Must(exec.LookPath("tmux"))(t),
		"bd is not installed": a.Path("bin/bd"),
	}

	for range len(missing) {
		message := failedStart(t, a, api.NewSession{Bead: "t-a", Command: []string{"cat"}}).Get().Error
		for advice, program := range missing {
			if strings.Contains(message, advice) {
				require.NoError(t, os.Symlink(program, filepath.Join(bin, filepath.Base(program))))
			}
		}
	}

	harness.StartSession(a, api.NewSession{Bead: "t-a", Command: []string{"cat"}})
}

func TestAFolderHasABacklogOnceTheCommandsInItsHintsHaveRun(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Repo = a.Path("new")
	require.NoError(t, os.Mkdir(a.Repo, 0o700))

	for _, command := range []string{"`git init`", "`bd init`"} {
		_, err := a.Client.Beads(a.Context(), a.Repo, "")
		require.ErrorContains(t, err, command)
		harness.RunQuotedCommand(t, a, err.Error())
	}

	assert.Empty(t, harness.BacklogOf(t, a))
}

func TestAnAgentStartsOnceTheConfigHasItAndItsCommand(t *testing.T) {
	a := harness.Start(t)
	request := api.NewSession{Agent: "mine"}
	assert.Contains(t, failedStart(t, a, request).Get().Error, "add it to the config")
	a.WriteFile(a.Config, "[agents.mine]\nenv = {A = '1'}\n")
	assert.Contains(t, failedStart(t, a, request).Get().Error, "give it one in the config")

	a.WriteFile(a.Config, "[agents.mine]\ncommand = ['cat']\n")

	harness.StartSession(a, request)
}
