package worktrees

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
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func addedBy(t *testing.T, a *harness.Andon, s *harness.Session, c api.Checkpoint) (paths []string) {
	t.Helper()
	for _, file := range harness.Must(a.Client.Compare(a.Context(), s.ID, api.DiffQuery{From: c.Previous, To: c.ID}))(t).Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// withGatedFilter adds a git filter for files named *.slow. The direction is "clean" or "smudge".
// The filter creates the file "held", and then blocks git until the file "gate" exists.
func withGatedFilter(direction string) harness.Option {
	return func(a *harness.Andon) {
		a.WriteFile(a.Path("repo/.git/info/attributes"), "*.slow filter=gated\n")
		a.Git(a.Repo, "config", "filter.gated."+direction, fmt.Sprintf(`touch %q; until [ -e %q ] || [ ! -e %q ]; do sleep 0.05; done; cat`,
			a.Path("held"), a.Path("gate"), a.Repo))
	}
}

func awaitHeldByFilter(a *harness.Andon) {
	a.Await("git to reach the filter", func() bool { return harness.ErrorOf(os.Stat(a.Path("held"))) == nil })
}

func TestAShellGetsACheckpointWhenQuietAndCanBeRewoundAndForked(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("repo/.gitignore"), ".env\n")
	a.Commit(a.Repo, "Ignore")
	s := a.Shell()
	assert.Equal(t, api.AtStart, harness.AwaitCheckpointWith(t, a, s, "README.md").Reason)

	s.Type(`printf '\0\377\r\n' >.env; cp .env one` + "\r")
	one := harness.AwaitCheckpointWith(t, a, s, "one")
	assert.Equal(t, api.WhenQuiet, one.Reason)
	early := harness.FilesOf(t, s)
	assert.Equal(t, one.ID+"\n", a.Run("checkpoint", s.ID).Stdout, "an unchanged tree makes none")
	s.Type("git add one; git commit -qm one; rm one README.md; cp .env two\r")
	two := harness.AwaitCheckpointWith(t, a, s, "two")
	late := harness.FilesOf(t, s)
	head := a.Git(s.Path(""), "rev-parse", "HEAD")
	assert.Contains(t, a.MustRun("diff", s.ID, "--from", one.ID, "--to", two.ID), "-hello")

	logged := len(s.Events())
	rewind := a.Run("rewind", s.ID, fmt.Sprint(one.Number))
	require.Zero(t, rewind.Code, rewind.Stderr)
	assert.Contains(t, rewind.Stderr, "andon rewind "+s.ID+" "+two.ID)
	assert.Equal(t, early, harness.FilesOf(t, s))
	assert.Equal(t, head, a.Git(s.Path(""), "rev-parse", "HEAD"))
	assert.Greater(t, len(s.Events()), logged)
	a.WriteFile(s.Path("unsaved"), "by hand")
	assert.NotEqual(t, one.ID, harness.Must(a.Client.Rewind(a.Context(), s.ID, two.ID))(t).Undo)
	assert.Equal(t, late, harness.FilesOf(t, s))
	harness.Must(a.Client.Rewind(a.Context(), s.ID, s.Get().Rewound.Undo))(t)
	assert.Equal(t, "by hand", a.ReadFile(s.Path("unsaved")))

	fork := a.Session(strings.TrimSpace(a.MustRun("fork", s.ID, "--at", one.ID)))
	s.Stop()
	assert.NotEmpty(t, harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t).KeptRefs)
	assert.Empty(t, a.Git(a.Repo, "for-each-ref", "refs/andon/checkpoints/"+s.ID))
	delete(early, ".env")
	assert.Equal(t, early, harness.FilesOf(t, fork))
	assert.Empty(t, fork.Snapshot().Messages, "a shell would run what it is told")
	fork.Stop()
	harness.QueueLanding(t, a, fork, api.NewLanding{})
	harness.RequireLanded(t, a, fork)
	assert.Equal(t, early["one"], a.ReadFile(a.Path("repo/one")))
}

func TestEachReportedTurnHasItsOwnDiffAndNoneWaitsForACheckpoint(t *testing.T) {
	a := harness.Start(t, withGatedFilter("clean"))
	s := harness.StartSession(a, harness.Script(`while read -r name; do andon report working; echo made >"$name"; andon report idle; done`))
	turn := func(n int, name string) {
		harness.Must(a.Client.SendMessage(a.Context(), s.ID, name))(t)
		s.AwaitEvents("turn.finished", n)
	}
	for i, name := range []string{"one", "two"} {
		turn(i+1, name)
		saved := harness.AwaitCheckpointWith(t, a, s, name)
		assert.Equal(t, []int{i + 1}, saved.Turns)
		assert.Equal(t, []string{name}, addedBy(t, a, s, saved))
	}
	assert.Contains(t, a.MustRun("diff", s.ID, "--turn", "2", "--stat"), "1 file")

	turn(3, "three.slow")
	awaitHeldByFilter(a)
	turn(4, "four")
	a.WriteFile(a.Path("gate"), "")
	saved := harness.AwaitCheckpointWith(t, a, s, "four")
	assert.Equal(t, []int{3, 4}, saved.Turns, "turns that could not be saved apart say so")
	assert.Equal(t, []string{"four", "three.slow"}, addedBy(t, a, s, saved))
}

func TestARewindThatAKillInterruptsIsFinishedAndCanBeUndone(t *testing.T) {
	a := harness.Start(t, withGatedFilter("smudge"))
	s := harness.RunSession(t, a, harness.Script("echo old >a; echo old >m.slow; echo old >z"))
	first := harness.AwaitCheckpointWith(t, a, s, "z")
	early := harness.FilesOf(t, s)
	for _, name := range []string{"a", "m.slow", "new", "z"} {
		a.WriteFile(s.Path(name), "later "+name)
	}
	late := harness.FilesOf(t, s)

	rewind := a.Spawn(a.Command("rewind", s.ID, first.ID, "--json"))
	awaitHeldByFilter(a)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Resume(a.Context(), s.ID)), http.StatusConflict, "rewinding")
	a.Kill()
	a.WriteFile(a.Path("gate"), "")
	a.Restart()
	result := rewind.Wait()
	require.Zero(t, result.Code, result.Stderr)
	assert.Equal(t, early, harness.FilesOf(t, s))

	undo := client.WithNonce(a.Context(), "undo")
	undone := harness.Must(a.Client.Rewind(undo, s.ID, harness.Decode[api.Rewound](t, result.Stdout).Undo))(t)
	assert.Equal(t, late, harness.FilesOf(t, s))
	a.WriteFile(s.Path("a"), "newer still")
	assert.Equal(t, undone, harness.Must(a.Client.Rewind(undo, s.ID, undone.Checkpoint))(t))
	assert.Equal(t, "newer still", a.ReadFile(s.Path("a")), "a repeated request acts once")
}

func TestAnInvalidRewindForkOrCheckpointIsRefusedAndChangesNothing(t *testing.T) {
	a := harness.Start(t)
	other := harness.RunSession(t, a, harness.Script("true"))
	s := harness.StartSession(a, harness.Script("echo ours >README.md; git commit -qam ours; andon report working; read -r _; ! git rebase main; andon report idle; read -r _"))
	s.AwaitEvents("turn.started", 1)
	start := harness.AwaitCheckpointWith(t, a, s, "README.md")

	for _, name := range []string{"99", "main", harness.AwaitCheckpointWith(t, a, other, "README.md").ID} {
		harness.AssertRefused(t, harness.ErrorOf(a.Client.Rewind(a.Context(), s.ID, name)), http.StatusNotFound, "unknown_checkpoint")
		harness.AssertRefused(t, harness.ErrorOf(a.Client.Fork(a.Context(), s.ID, api.NewFork{Checkpoint: name})), http.StatusNotFound, "unknown_checkpoint")
		harness.AssertRefused(t, harness.ErrorOf(a.Client.Compare(a.Context(), s.ID, api.DiffQuery{To: name})), http.StatusNotFound, "unknown_checkpoint")
	}
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Base: "main"}})), http.StatusUnprocessableEntity, "bad_fork")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Rewind(a.Context(), s.ID, start.ID)), http.StatusConflict, "turn_under_way")

	a.WriteFile(a.Path("repo/README.md"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	s.Type("\r")
	s.AwaitEvents("turn.finished", 1)
	conflicted := harness.FilesOf(t, s)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Rewind(a.Context(), s.ID, start.ID)), http.StatusConflict, "half_done")
	assert.Equal(t, conflicted, harness.FilesOf(t, s))
	assert.False(t, s.Get().Rewinding)

	big := harness.Must(os.Create(s.Path("big.bin")))(t)
	require.NoError(t, big.Truncate(api.MaxCheckpointFile+1))
	require.NoError(t, big.Close())
	assert.Contains(t, a.Run("checkpoint", s.ID).Stderr, "big.bin")

	request := harness.InPlace(harness.Script("true"))
	request.Repo = filepath.Dir(a.Config)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Checkpoint(a.Context(), a.Create(request).ID)), http.StatusNotImplemented, api.CodeUnsupported)
}
