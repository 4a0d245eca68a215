package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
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
		"moved submodule":   {advanceLibrary + `git update-index --cacheinfo "160000,$(git -C "$TOP/lib" rev-parse HEAD),vendor/lib"`, []string{"modified vendor/lib"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.addSubmodule()
			w := f.session("")
			start := f.save(w)
			f.sh(w.Path, c.script)
			staged := f.save(w)
			assert.Equal(t, c.want, f.changed(f.forkAt(w, staged)), "in a fork")

			f.deleteAndResume(w, "git worktree prune")
			assert.Equal(t, c.want, f.changed(w), "after a resume")

			f.sh(w.Path, "git commit -qam work")
			undo := f.rewindWork(w, start)
			assert.Empty(t, f.changed(w), "after a rewind")
			f.rewindWork(w, undo)
			assert.Equal(t, c.want, f.changed(w), "after undoing the rewind")
		})
	}
}

func TestARewindBringsBackATrackedFileThatIsIgnored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "echo sample >sample.log; git add -f sample.log; git commit -qm sample")
	w := f.session("")
	start := f.save(w)
	f.sh(w.Path, "git rm -q sample.log; git commit -qm delete")

	f.rewindWork(w, start)

	assert.Empty(t, f.changed(w))
}

func TestARewindThatMovesTheBranchKeepsAForceAddedFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo sample >sample.log; git add -f sample.log")
	staged := f.save(w)
	f.sh(f.repo, "echo other >other; git add other; git commit -qm other")
	f.sh(w.Path, "git commit -qm sample; "+mergeMainQuietly)

	f.rewindWork(w, staged)

	assert.Equal(t, []string{"added sample.log"}, f.changed(w))
}

func TestAnEmptiedSubmoduleIsNotDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSubmodule()
	w := f.session(fillSubmodule + "git -C vendor/lib commit -q --allow-empty -m mine")
	assert.Equal(t, []string{"modified vendor/lib"}, f.changed(w))
	before := f.save(w)

	f.sh(w.Path, "git submodule -q deinit -f vendor/lib")

	assert.Empty(t, f.changed(w))
	assert.Equal(t, before.Tree, f.save(w).Tree)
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
			f := newFixture(t)
			f.addSubmodule()
			w := f.session(fillSubmodule + "git -C vendor/lib commit -q --allow-empty -m mine; git commit -qam bump")
			commit := f.sh(w.Path, submoduleOnDisk)
			fork := f.forkAt(w, f.save(w))
			f.refusedLanding(landingOf(fork, api.Squash), api.LandError)

			f.sh(w.Path, push)
			if originRemoved {
				f.remove(w, plainly)
				require.ErrorContains(t, f.tryToLand(landingOf(fork, api.Squash)), fill)
				f.sh(fork.Path, fill)
			}

			f.land(fork, api.Squash)
			assert.Equal(t, commit, f.sh(f.repo, submoduleOfMain))
		})
	}
}
