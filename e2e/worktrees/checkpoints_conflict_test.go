package worktrees

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// stoppedInConflict returns an ended session with two commits, in whose worktree a git command has stopped at a conflict with main.
func stoppedInConflict(t *testing.T, a *harness.Andon, command string) *harness.Session {
	t.Helper()
	s := harness.RunSession(t, a, harness.Script("test -e later || { echo ours >README.md; git commit -qam ours; echo later >later; git add later; git commit -qm later; }"))
	a.MustRun("checkpoint", s.ID)
	a.WriteFile(a.Path("repo/README.md"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	a.MustRun("exec", s.ID, "! git "+command+" main")
	return s
}

func TestACheckpointFromAnUnfinishedRebaseIsRefusedWithAHintThatWorks(t *testing.T) {
	a := harness.Start(t)
	s := stoppedInConflict(t, a, "rebase")
	halfDone := harness.Must(a.Client.Checkpoint(a.Context(), s.ID))(t)
	finishedFiles := map[string]string{"README.md": "ours\n", "later": "later\n"}
	hinted := func(args ...string) string {
		refusal := a.Run(args...).Stderr
		require.Contains(t, refusal, "half-done rebase")
		number := regexp.MustCompile(`use checkpoint (\d+)`).FindStringSubmatch(refusal)
		require.NotNil(t, number, refusal)
		return number[1]
	}

	fork := harness.Must(a.Client.Fork(a.Context(), s.ID, api.NewFork{Checkpoint: hinted("fork", s.ID)}))(t)
	a.Session(fork.ID).AwaitStatus(api.Ended)
	assert.Subset(t, harness.FilesOf(t, a.Session(fork.ID)), finishedFiles)

	a.MustRun("exec", s.ID, "git rebase --abort; echo more >later")
	a.MustRun("rewind", s.ID, hinted("rewind", s.ID, halfDone.ID))
	assert.Subset(t, harness.FilesOf(t, s), finishedFiles)
}

func TestFinishingAMergeMakesACheckpointAlthoughNoFileChanged(t *testing.T) {
	a := harness.Start(t)
	s := stoppedInConflict(t, a, "merge")
	a.MustRun("exec", s.ID, "echo both >README.md; git add README.md")
	assert.Equal(t, "merge", harness.Must(a.Client.Checkpoint(a.Context(), s.ID))(t).HalfDone)

	a.MustRun("exec", s.ID, "git commit -qm merged")

	a.MustRun("fork", s.ID, "--at", harness.Must(a.Client.Checkpoint(a.Context(), s.ID))(t).ID)
}

func TestResumeSaysThatItLeftOutAnUnfinishedRebase(t *testing.T) {
	a := harness.Start(t)
	s := stoppedInConflict(t, a, "rebase")
	a.MustRun("checkpoint", s.ID)
	require.NoError(t, os.RemoveAll(s.Path("")))
	a.Git(a.Repo, "worktree", "prune")

	output := a.Run("resume", s.ID).Stderr

	kept := regexp.MustCompile("`git show (.+)`").FindStringSubmatch(output)
	require.NotNil(t, kept, output)
	assert.Contains(t, a.Git(a.Repo, "show", kept[1]), "<<<<<<<")
	assert.Equal(t, "ours\n", harness.FilesOf(t, s)["README.md"])
}
