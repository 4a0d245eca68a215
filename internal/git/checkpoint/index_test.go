package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

func TestRewindForkAndResumeKeepChangesThatOnlyTheIndexHolds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"ignored file":      {"mkdir build; echo kept >build/kept; git add -f build/kept", []string{"added build/kept"}},
		"executable bit":    {"git config core.fileMode false; git update-index --chmod=+x a.txt", []string{"modified a.txt"}},
		"deleted submodule": {"git rm -q vendor/lib", []string{"modified .gitmodules", "deleted vendor/lib"}},
		"moved submodule":   {gittest.AdvanceLibrary + `git update-index --cacheinfo "160000,$(git -C "$TOP/lib" rev-parse HEAD),vendor/lib"`, []string{"modified vendor/lib"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Session("")
			start := f.Save(w)
			f.Sh(w.Path, c.script)
			staged := f.Save(w)
			assert.Equal(t, c.want, f.Changed(f.ForkAt(w, staged)), "in a fork")

			f.DeleteAndResume(w, "git worktree prune")
			assert.Equal(t, c.want, f.Changed(w), "after a resume")

			f.Sh(w.Path, "git commit -qam work")
			undo := f.RewindWork(w, start)
			assert.Empty(t, f.Changed(w), "after a rewind")
			f.RewindWork(w, undo)
			assert.Equal(t, c.want, f.Changed(w), "after undoing the rewind")
		})
	}
}

func TestARewindBringsBackATrackedFileThatIsIgnored(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo sample >sample.log; git add -f sample.log; git commit -qm sample")
	w := f.Session("")
	start := f.Save(w)
	f.Sh(w.Path, "git rm -q sample.log; git commit -qm delete")

	f.RewindWork(w, start)

	assert.Empty(t, f.Changed(w))
}

func TestARewindThatMovesTheBranchKeepsAForceAddedFile(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo sample >sample.log; git add -f sample.log")
	staged := f.Save(w)
	f.Sh(f.Repo, "echo other >other; git add other; git commit -qm other")
	f.Sh(w.Path, "git commit -qm sample; "+gittest.MergeMainQuietly)

	f.RewindWork(w, staged)

	assert.Equal(t, []string{"added sample.log"}, f.Changed(w))
}

func TestAnEmptiedSubmoduleIsNotDeleted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddSubmodule()
	w := f.Session(gittest.FillSubmodule + "git -C vendor/lib commit -q --allow-empty -m mine")
	assert.Equal(t, []string{"modified vendor/lib"}, f.Changed(w))
	before := f.Save(w)

	f.Sh(w.Path, "git submodule -q deinit -f vendor/lib")

	assert.Empty(t, f.Changed(w))
	assert.Equal(t, before.Tree, f.Save(w).Tree)
}

func TestAForkLandsASubmodulesCommitOnlyOnceItIsPushed(t *testing.T) {
	t.Parallel()
	const (
		push = "git -C vendor/lib push -q origin HEAD:refs/heads/mine"
		fill = "git submodule update --init -- 'vendor/lib'"
	)
	for name, originRemoved := range map[string]bool{"beside its origin": false, "after its origin is removed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Session(gittest.FillSubmodule + "git -C vendor/lib commit -q --allow-empty -m mine; git commit -qam bump")
			commit := f.Sh(w.Path, gittest.SubmoduleOnDisk)
			fork := f.ForkAt(w, f.Save(w))
			f.RefusedLanding(gittest.LandingOf(fork, api.Squash), api.LandError)

			f.Sh(w.Path, push)
			if originRemoved {
				f.Remove(w, gittest.NoOptions)
				require.ErrorContains(t, f.TryToLand(gittest.LandingOf(fork, api.Squash)), fill)
				f.Sh(fork.Path, fill)
			}

			f.Land(fork, api.Squash)
			assert.Equal(t, commit, f.Sh(f.Repo, gittest.SubmoduleOfMain))
		})
	}
}
