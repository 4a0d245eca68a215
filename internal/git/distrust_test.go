package git_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

func TestNothingReadsOrWritesTheFilesWhileASandboxChangesThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo new >new.txt`)
	saved := f.save(w)
	_, err := w.Twin(w.Path, t.TempDir())
	require.NoError(t, err)
	copying := flock.New(w.Path, flock.SetFlag(os.O_RDONLY))
	require.NoError(t, copying.Lock())

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = w.HoldStill(ended)
	f.problem(err, "sandbox_copying")

	for name, use := range map[string]func(context.Context) error{
		"status":  func(ctx context.Context) error { return second(w.Status(ctx)) },
		"diff":    func(ctx context.Context) error { return second(w.Diff(ctx, "")) },
		"changes": func(ctx context.Context) error { return second(w.Changes(ctx)) },
		"between": func(ctx context.Context) error { return second(w.Between(ctx, api.DiffQuery{From: saved.Commit})) },
		"save":    func(ctx context.Context) error { return second(w.Save(ctx)) },
		"rewind":  func(ctx context.Context) error { return second(w.Rewind(ctx, saved, saved)) },
		"take":    landingOf(w, api.Squash).Take,
		"remove":  func(ctx context.Context) error { return second(w.Remove(ctx, force, f.trash)) },
	} {
		// With a short patience it may give up before it comes to the lock, so it is asked until it has got there.
		for patience := 20 * time.Millisecond; ; patience *= 2 {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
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
	assert.Equal(t, []string{"added new.txt"}, f.changed(w))
}

func second[T any](_ T, err error) error { return err }

func TestAForkReadsNothingThroughItsOriginsLinks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`mkfifo "$TOP/endless"; ln -s "$TOP/endless" .gitattributes`)
	fork, err := w.PlanFork(t.Context(), f.save(w).Commit, f.request(""))
	require.NoError(t, err)
	assert.Empty(t, f.create(fork))
}

func FuzzGitReadsAQuotedValueBack(f *testing.F) {
	for _, seed := range []string{"Ada", ` a "b" \ ; #c `, "a\n[core]\nbare = true", "tab\t\r", "項\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x00", "") // No name or setting can have one.
		cmd := exec.Command("git", "config", "--file=-", "-z", "--list")
		cmd.Env, cmd.Stdin = cleanEnv, strings.NewReader("[a "+git.Quote(text)+"]\nb = "+git.Quote(text)+"\n")
		out, err := cmd.Output()
		require.NoError(t, err)
		text = strings.ReplaceAll(text, "\n", " ")
		assert.Equal(t, "a."+text+".b\n"+text+"\x00", string(out))
	})
}
