package git_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/git/sandboxrepo"
)

func TestNothingReadsOrWritesTheFilesWhileASandboxChangesThem(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo new >new.txt`)
	saved := f.Save(w)
	_, err := sandboxrepo.Open(w, w.Path, t.TempDir())
	require.NoError(t, err)
	copying := flock.New(w.Path, flock.SetFlag(os.O_RDONLY))
	require.NoError(t, copying.Lock())

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = w.PauseSync(ended)
	f.Problem(err, "sandbox_copying")

	for name, use := range map[string]func(context.Context) error{
		"status":  func(ctx context.Context) error { return second(diff.Status(ctx, w)) },
		"diff":    func(ctx context.Context) error { return second(diff.Current(ctx, w, "")) },
		"changes": func(ctx context.Context) error { return second(diff.Totals(ctx, w)) },
		"between": func(ctx context.Context) error {
			return second(checkpoint.Diff(ctx, w, api.DiffQuery{From: saved.Commit}))
		},
		"save":   func(ctx context.Context) error { return second(checkpoint.Save(ctx, w)) },
		"rewind": func(ctx context.Context) error { return second(checkpoint.Rewind(ctx, w, saved, saved)) },
		"take":   gittest.LandingOf(w, api.Squash).Take,
		"remove": func(ctx context.Context) error { return second(remove.Worktree(ctx, w, gittest.Force, f.Trash)) },
	} {
		// With a short timeout the call may fail before it reaches the lock, so it is repeated with longer ones.
		for timeout := 20 * time.Millisecond; ; timeout *= 2 {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			err := use(ctx)
			cancel()
			require.Error(t, err, name)
			if api.HasCode(err, "sandbox_copying") {
				break
			}
			require.ErrorIs(t, err, context.DeadlineExceeded, name)
		}
	}

	require.NoError(t, copying.Close())
	assert.Equal(t, []string{"added new.txt"}, f.Changed(w))
}

func second[T any](_ T, err error) error { return err }

func TestAForkReadsNothingThroughItsOriginsLinks(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`mkfifo "$TOP/endless"; ln -s "$TOP/endless" .gitattributes`)
	fork, err := create.PlanFork(t.Context(), w, f.Save(w).Commit, f.Request(""))
	require.NoError(t, err)
	assert.Empty(t, f.Create(fork))
}
