package worktrees

import (
	"fmt"
	"io/fs"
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

func TestASessionStartsFromTheUsersCommitUnlessABaseIsNamed(t *testing.T) {
	a := harness.Start(t)
	a.Git(a.Repo, "switch", "--create", "feature")
	a.Git(a.Repo, "commit", "--allow-empty", "--message", "Go on")
	for base, want := range map[string]string{"": "feature", "main": "main"} {
		worktree := harness.RunSession(t, a, api.NewSession{Command: []string{"true"}, Base: base}).Get().Worktree
		assert.Equal(t, want, worktree.Base)
		assert.Equal(t, a.Git(a.Repo, "rev-parse", want), a.Git(worktree.Path, "rev-parse", "HEAD"))
	}
}

func TestForcedRemovalDeletesOnlyWhatAndonMade(t *testing.T) {
	a := harness.Start(t)
	force := api.RemoveOptions{Force: true}
	theirs := a.Path("theirs")
	a.Git(a.Repo, "worktree", "add", "-b", "theirs", theirs)
	for _, folder := range []string{a.Repo, theirs} {
		request := harness.InPlace(harness.Script("echo draft > draft"))
		request.Repo = folder
		harness.Must(a.Client.Remove(a.Context(), harness.RunSession(t, a, request).ID, force))(t)
	}
	swapped := harness.RunSession(t, a, harness.Script("true"))
	require.NoError(t, os.RemoveAll(swapped.Path("")))
	require.NoError(t, os.Symlink(theirs, swapped.Path("")))

	_, _ = a.Client.Remove(a.Context(), swapped.ID, force) // It may refuse, or delete only the link.

	for _, folder := range []string{a.Repo, theirs} {
		assert.Equal(t, "?? draft", a.Git(folder, "status", "--short"))
		assert.Equal(t, "draft\n", a.ReadFile(filepath.Join(folder, "draft")))
	}
}

func TestRemovalLosesNoEditNoNewFileAndNoCommit(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script(`echo '*.log' > .gitignore; git add .; git commit -qm Ignore
		echo edit > README.md; echo new > new; echo ignored > build.log`))
	path := s.Path("")

	harness.AssertRefused(t, harness.ErrorOf(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{})), http.StatusConflict, api.CodeUnsavedWork)
	assert.FileExists(t, s.Path("new"))
	removal := harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t)

	assert.NoDirExists(t, path)
	assert.Equal(t, "Ignore", a.Git(a.Repo, "log", "-1", "--format=%s", removal.KeptBranch))
	assert.Equal(t, "edit", a.Git(a.Repo, "show", removal.TrashRef+":README.md"))
	assert.Equal(t, "new", a.Git(a.Repo, "show", removal.TrashRef+":new"))
	assert.NotContains(t, a.Git(a.Repo, "ls-tree", removal.TrashRef), "build.log")
	assert.Equal(t, "ignored\n", a.ReadFile(filepath.Join(removal.TrashDir, "ignored", "files", "build.log")))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Snapshot(a.Context(), s.ID)), http.StatusNotFound, "unknown_session")
}

func TestWorkSurvivesAKillOfTheCoreAndTheLossOfTheTempFolder(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script("echo edit > README.md; echo new > new; echo written; exec cat"))
	s.AwaitOutput("written")

	a.Kill()
	require.NoError(t, os.RemoveAll(a.Path("tmp")))
	a.Restart()

	assert.Equal(t, api.Changes{Files: 2, Additions: 2, Deletions: 1}, harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Changes)
	s.Type("still here")
	s.AwaitOutput("still here")
}

func TestEverySessionGetsABranchOfItsOwn(t *testing.T) {
	a := harness.Start(t)
	start := a.Git(a.Repo, "rev-parse", "HEAD")
	a.Git(a.Repo, "branch", "fix")
	a.Git(a.Repo, "branch", "andon/fix")
	commits := map[string]string{"fix": start, "andon/fix": start}
	for i := range 3 {
		request := harness.Script(`git commit -q --allow-empty -m "$ANDON_SESSION"`)
		request.Title = "fix"
		worktree := harness.RunSession(t, a, request).Get().Worktree
		require.NotContains(t, commits, worktree.Branch)
		commits[worktree.Branch] = a.Git(worktree.Path, "rev-parse", "HEAD")
		if i == 1 {
			require.NoError(t, os.RemoveAll(worktree.Path))
		}
	}
	for branch, commit := range commits {
		assert.Equal(t, commit, a.Git(a.Repo, "rev-parse", branch))
	}
}

func TestTenSessionsStartAtOnceWhileGitsConfigIsLocked(t *testing.T) {
	a := harness.Start(t)
	a.Git(a.Repo, "clone", "--bare", ".", a.Path("remote"))
	a.Git(a.Repo, "remote", "add", "-f", "origin", a.Path("remote"))
	lock := filepath.Join(a.Repo, ".git", "config.lock")
	a.WriteFile(lock, "another's")

	var sessions []*harness.Session
	for range 10 {
		sessions = append(sessions, a.Create(api.NewSession{Base: "origin/main", Command: []string{"cat"}}))
	}

	ports := map[int]bool{}
	for _, s := range sessions {
		ports[s.AwaitRunning().Port] = true
		assert.FileExists(t, s.Path("README.md"))
	}
	assert.Len(t, ports, 10)
	assert.Equal(t, "another's", a.ReadFile(lock))
}

func addSubmodule(a *harness.Andon) {
	a.Git(a.Repo, "config", "--global", "protocol.file.allow", "always")
	a.Git(a.Repo, "clone", ".", a.Path("library"))
	a.Git(a.Repo, "submodule", "add", a.Path("library"), "library")
	a.Commit(a.Repo, "Add a submodule")
}

func TestFollowingTheNoticeAboutSubmodulesFillsThemAndEndsTheNotice(t *testing.T) {
	a := harness.Start(t)
	addSubmodule(a)
	notices := harness.RunSession(t, a, harness.Script("true")).Get().Notices
	require.Len(t, notices, 1)
	advisedCommand := strings.Split(notices[0], "`")[1]

	harness.ConfigureRepo(a, fmt.Sprintf("setup = %q", advisedCommand))
	s := harness.RunSession(t, a, harness.Script("true"))

	assert.FileExists(t, s.Path("library/README.md"))
	assert.Empty(t, s.Get().Notices)
}

func TestOnlyWorkInASubmoduleBlocksRemoval(t *testing.T) {
	a := harness.Start(t)
	addSubmodule(a)

	clean := harness.RunSession(t, a, harness.Script("git submodule update --init"))
	assert.Contains(t, strings.Join(clean.Get().Notices, "\n"), "submodule")
	assert.NoError(t, harness.ErrorOf(a.Client.Remove(a.Context(), clean.ID, api.RemoveOptions{})))

	worked := harness.RunSession(t, a, harness.Script("git submodule update --init && git -C library commit --allow-empty -m Work"))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Remove(a.Context(), worked.ID, api.RemoveOptions{})), http.StatusConflict, api.CodeUnsavedWork)
	assert.Equal(t, "Work", a.Git(worked.Path("library"), "log", "-1", "--format=%s"))
}

func TestListedIgnoredFilesAreCopiedAndOthersAreNamed(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(filepath.Join(a.Repo, ".gitignore"), ".env\n")
	a.Commit(a.Repo, "Ignore .env")
	a.WriteFile(filepath.Join(a.Repo, ".env"), "KEY=made-up-value\n")

	without := harness.RunSession(t, a, harness.Script("test ! -e .env"))
	assert.Contains(t, strings.Join(without.Get().Notices, "\n"), ".env")

	harness.ConfigureRepo(a, "copy = ['.env']")
	with := harness.RunSession(t, a, harness.Script("true"))
	assert.Empty(t, with.Get().Notices)
	assert.Equal(t, "KEY=made-up-value\n", a.ReadFile(with.Path(".env")))
	assert.Equal(t, fs.FileMode(0o600), harness.Must(os.Stat(with.Path(".env")))(t).Mode())
	assert.Empty(t, harness.Must(a.Client.Diff(a.Context(), with.ID, ""))(t).Files)
	assert.NotContains(t, a.Do(a.Request("GET", "/events", "")).Body, "made-up-value")
}

func TestSetupRunsBeforeTheAgentUntilItHasPassedOnce(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `setup = 'echo setup >> steps; test -e fixed || { echo no network; exit 3; }'`)
	s := a.Create(harness.Script("echo agent >> steps"))

	failed := s.AwaitStatus(api.Ended)
	assert.Equal(t, api.Failed, failed.EndReason)
	assert.Contains(t, failed.Error, "setup exited with 3")
	assert.Contains(t, failed.Error, "no network")

	a.WriteFile(s.Path("fixed"), "")
	for range 2 {
		harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
		assert.Equal(t, api.Exited, s.AwaitStatus(api.Ended).EndReason)
	}
	assert.Equal(t, "setup\nsetup\nagent\nagent\n", a.ReadFile(s.Path("steps")))
}

func TestCancelDuringSetupEndsTheSessionBeforeItsAgentRuns(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `setup = 'echo step$((1+1)); sleep 600'`)
	request := harness.Script("touch ran")
	request.Prompt = "never sent"
	s := a.Create(request)
	s.Watch().AwaitText("step2")
	pids := harness.ProcessesOf(t, s)
	assert.Equal(t, api.Starting, s.Get().Status)

	harness.Must(a.Client.Cancel(a.Context(), s.ID))(t)

	assert.Equal(t, api.Stopped, s.AwaitStatus(api.Ended).EndReason)
	assert.NoFileExists(t, s.Path("ran"))
	assert.Equal(t, api.MessageFailed, s.Snapshot().Messages[0].State)
	harness.AssertAllEnded(t, pids)
}

func TestSetupGoesOnThroughACrashOfTheCore(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `setup = 'echo setup >> steps; echo step$((1+1)); read answer'`)
	s := a.Create(harness.Script("echo agent >> steps"))
	s.Watch().AwaitText("step2")

	a.Kill()
	a.Restart()
	s.Type("\r")

	assert.Equal(t, api.Exited, s.AwaitStatus(api.Ended).EndReason)
	assert.Equal(t, "setup\nagent\n", a.ReadFile(s.Path("steps")))
}

func TestResumeBringsBackAWorktreeThatWasDeletedByHand(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo run >> runs; git add runs; git commit -qm Run"))
	require.NoError(t, os.RemoveAll(s.Path("")))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Diff(a.Context(), s.ID, "")), http.StatusConflict, "worktree_missing")

	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)

	assert.Equal(t, new(0), s.AwaitStatus(api.Ended).ExitCode)
	assert.Equal(t, "run\nrun\n", a.ReadFile(s.Path("runs")))
}
