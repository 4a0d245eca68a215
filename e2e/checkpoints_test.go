package e2e_test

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
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// filesOf reads every file in a session's worktree.
func filesOf(t *testing.T, s *harness.Session) map[string]string {
	t.Helper()
	files, top := map[string]string{}, os.DirFS(s.Path(""))
	require.NoError(t, fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != ".git" {
			files[name] = string(got(fs.ReadFile(top, name))(t))
		}
		return err
	}))
	return files
}

func checkpointsOf(t *testing.T, a *harness.Andon, s *harness.Session) []api.Checkpoint {
	t.Helper()
	return got(a.Client.Checkpoints(a.Context(), s.ID))(t)
}

// awaitSaved waits for the first checkpoint that has a file.
func awaitSaved(t *testing.T, a *harness.Andon, s *harness.Session, name string) (found api.Checkpoint) {
	t.Helper()
	seen := 0
	a.Await("a checkpoint with "+name, func() bool {
		for _, found = range checkpointsOf(t, a, s)[seen:] {
			seen++
			if a.Git(a.Repo, "ls-tree", "--name-only", found.Commit, name) != "" {
				return true
			}
		}
		return false
	})
	return found
}

func addedBy(t *testing.T, a *harness.Andon, s *harness.Session, c api.Checkpoint) (paths []string) {
	t.Helper()
	for _, file := range got(a.Client.Compare(a.Context(), s.ID, api.DiffQuery{From: c.Previous, To: c.ID}))(t).Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// withGatedFilter holds up any git that reads or writes a file named *.slow, until "gate" exists. It makes "held" first.
func withGatedFilter(direction string) harness.Option {
	return func(a *harness.Andon) {
		a.WriteFile(a.Path("repo/.git/info/attributes"), "*.slow filter=gated\n")
		a.Git(a.Repo, "config", "filter.gated."+direction, fmt.Sprintf(`touch %q; until [ -e %q ] || [ ! -e %q ]; do sleep 0.05; done; cat`,
			a.Path("held"), a.Path("gate"), a.Repo))
	}
}

func awaitHeldByFilter(a *harness.Andon) {
	a.Await("git to reach the filter", func() bool { return failure(os.Stat(a.Path("held"))) == nil })
}

func TestAShellIsSavedAsItGoesQuietAndCanBeRewoundAndForked(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("repo/.gitignore"), ".env\n")
	a.Commit(a.Repo, "Ignore")
	s := a.Shell()
	assert.Equal(t, api.AtStart, awaitSaved(t, a, s, "README.md").Reason)

	s.Type(`printf '\0\377\r\n' >.env; cp .env one` + "\r")
	one := awaitSaved(t, a, s, "one")
	assert.Equal(t, api.WhenQuiet, one.Reason)
	early := filesOf(t, s)
	assert.Equal(t, one.ID+"\n", a.Run("checkpoint", s.ID).Stdout, "an unchanged tree makes none")
	s.Type("git add one; git commit -qm one; rm one README.md; cp .env two\r")
	two := awaitSaved(t, a, s, "two")
	late, head := filesOf(t, s), a.Git(s.Path(""), "rev-parse", "HEAD")
	assert.Contains(t, a.MustRun("diff", s.ID, "--from", one.ID, "--to", two.ID), "-hello")

	logged := len(s.Events())
	rewind := a.Run("rewind", s.ID, fmt.Sprint(one.Number))
	require.Zero(t, rewind.Code, rewind.Stderr)
	assert.Contains(t, rewind.Stderr, "andon rewind "+s.ID+" "+two.ID)
	assert.Equal(t, early, filesOf(t, s))
	assert.Equal(t, head, a.Git(s.Path(""), "rev-parse", "HEAD"))
	assert.Greater(t, len(s.Events()), logged)
	a.WriteFile(s.Path("unsaved"), "by hand")
	assert.NotEqual(t, one.ID, got(a.Client.Rewind(a.Context(), s.ID, two.ID))(t).Undo)
	assert.Equal(t, late, filesOf(t, s))
	got(a.Client.Rewind(a.Context(), s.ID, s.Now().Rewound.Undo))(t)
	assert.Equal(t, "by hand", a.ReadFile(s.Path("unsaved")))

	fork := a.Session(strings.TrimSpace(a.MustRun("fork", s.ID, "--at", one.ID)))
	s.Stop()
	assert.NotEmpty(t, got(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t).KeptRefs)
	assert.Empty(t, a.Git(a.Repo, "for-each-ref", "refs/andon/checkpoints/"+s.ID))
	delete(early, ".env")
	assert.Equal(t, early, filesOf(t, fork))
	assert.Empty(t, fork.Snapshot().Messages, "a shell would run what it is told")
	fork.Stop()
	queueLanding(t, a, fork, api.NewLanding{})
	requireLanded(t, a, fork)
	assert.Equal(t, early["one"], a.ReadFile(a.Path("repo/one")))
}

func TestEachReportedTurnHasItsOwnDiffAndNoneWaitsForACheckpoint(t *testing.T) {
	a := harness.Start(t, withGatedFilter("clean"))
	s := running(a, scripted(`while read -r name; do andon report working; echo made >"$name"; andon report idle; done`))
	turn := func(n int, name string) {
		got(a.Client.SendMessage(a.Context(), s.ID, name))(t)
		s.AwaitEvents("turn.finished", n)
	}
	for i, name := range []string{"one", "two"} {
		turn(i+1, name)
		saved := awaitSaved(t, a, s, name)
		assert.Equal(t, []int{i + 1}, saved.Turns)
		assert.Equal(t, []string{name}, addedBy(t, a, s, saved))
	}
	assert.Contains(t, a.MustRun("diff", s.ID, "--turn", "2", "--stat"), "1 file")

	turn(3, "three.slow")
	awaitHeldByFilter(a)
	turn(4, "four")
	a.WriteFile(a.Path("gate"), "")
	saved := awaitSaved(t, a, s, "four")
	assert.Equal(t, []int{3, 4}, saved.Turns, "turns that could not be saved apart say so")
	assert.Equal(t, []string{"four", "three.slow"}, addedBy(t, a, s, saved))
}

func TestARewindThatAKillCutsShortIsFinishedAndCanBeUndone(t *testing.T) {
	a := harness.Start(t, withGatedFilter("smudge"))
	s := finished(t, a, scripted("echo old >a; echo old >m.slow; echo old >z"))
	first, early := awaitSaved(t, a, s, "z"), filesOf(t, s)
	for _, name := range []string{"a", "m.slow", "new", "z"} {
		a.WriteFile(s.Path(name), "later "+name)
	}
	late := filesOf(t, s)

	rewind := a.Spawn(a.Command("rewind", s.ID, first.ID, "--json"))
	awaitHeldByFilter(a)
	assertRefused(t, failure(a.Client.Resume(a.Context(), s.ID)), http.StatusConflict, "rewinding")
	a.Kill()
	a.WriteFile(a.Path("gate"), "")
	a.Restart()
	result := rewind.Wait()
	require.Zero(t, result.Code, result.Stderr)
	assert.Equal(t, early, filesOf(t, s))

	undo := client.WithNonce(a.Context(), "undo")
	undone := got(a.Client.Rewind(undo, s.ID, harness.Decode[api.Rewound](t, result.Stdout).Undo))(t)
	assert.Equal(t, late, filesOf(t, s))
	a.WriteFile(s.Path("a"), "newer still")
	assert.Equal(t, undone, got(a.Client.Rewind(undo, s.ID, undone.Checkpoint))(t))
	assert.Equal(t, "newer still", a.ReadFile(s.Path("a")), "a repeated request acts once")
}

func TestWhatTheTimelineCantDoIsRefusedAndChangesNothing(t *testing.T) {
	a := harness.Start(t)
	other := finished(t, a, scripted("true"))
	s := running(a, scripted("echo ours >README.md; git commit -qam ours; andon report working; read -r _; ! git rebase main; andon report idle; read -r _"))
	s.AwaitEvents("turn.started", 1)
	start := awaitSaved(t, a, s, "README.md")

	for _, name := range []string{"99", "main", awaitSaved(t, a, other, "README.md").ID} {
		assertRefused(t, failure(a.Client.Rewind(a.Context(), s.ID, name)), http.StatusNotFound, "unknown_checkpoint")
		assertRefused(t, failure(a.Client.Fork(a.Context(), s.ID, api.NewFork{Checkpoint: name})), http.StatusNotFound, "unknown_checkpoint")
		assertRefused(t, failure(a.Client.Compare(a.Context(), s.ID, api.DiffQuery{To: name})), http.StatusNotFound, "unknown_checkpoint")
	}
	assertRefused(t, failure(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Base: "main"}})), http.StatusUnprocessableEntity, "bad_fork")
	assertRefused(t, failure(a.Client.Rewind(a.Context(), s.ID, start.ID)), http.StatusConflict, "turn_under_way")

	a.WriteFile(a.Path("repo/README.md"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	s.Type("\r")
	s.AwaitEvents("turn.finished", 1)
	conflicted := filesOf(t, s)
	assertRefused(t, failure(a.Client.Rewind(a.Context(), s.ID, start.ID)), http.StatusConflict, "half_done")
	assert.Equal(t, conflicted, filesOf(t, s))
	assert.False(t, s.Now().Rewinding)

	big := got(os.Create(s.Path("big.bin")))(t)
	require.NoError(t, big.Truncate(api.MaxCheckpointFile+1))
	require.NoError(t, big.Close())
	assert.Contains(t, a.Run("checkpoint", s.ID).Stderr, "big.bin")

	request := inPlace(scripted("true"))
	request.Repo = filepath.Dir(a.Config)
	assertRefused(t, failure(a.Client.Checkpoint(a.Context(), a.Create(request).ID)), http.StatusNotImplemented, api.CodeUnsupported)
}
