package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

const (
	fillSubmodule    = "git submodule -q update --init\n"
	advanceLibrary   = `(cd "$TOP/lib"; git commit -q --allow-empty -m newer)` + "\n"
	bumpSubmodule    = `(cd "$REPO"; git submodule -q update --remote; git commit -qam bump)` + "\n"
	submoduleOfMain  = "git rev-parse main:vendor/lib"
	submoduleOnDisk  = "git -C vendor/lib rev-parse HEAD"
	mergeMainQuietly = "git merge -q --no-edit main\n"
)

func TestASubmoduleThatWasNeverUpdatedIsNotWork(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"merge":                     fillSubmodule + advanceLibrary + bumpSubmodule + add("mine") + mergeMainQuietly,
		"rebase":                    fillSubmodule + advanceLibrary + bumpSubmodule + add("mine") + "git rebase -q main",
		"fast-forward":              fillSubmodule + advanceLibrary + bumpSubmodule + mergeMainQuietly + add("mine"),
		"cloned at the new version": advanceLibrary + fillSubmodule + bumpSubmodule + add("mine") + mergeMainQuietly,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.addSubmodule()
			w := f.session(script)
			bumped := f.sh(f.repo, submoduleOfMain)

			assert.Empty(t, f.shortStatus(w))
			assert.Equal(t, []string{"added mine"}, f.changed(w))
			assert.Empty(t, f.save(w).LeftOut)
			f.land(w, api.Squash)
			assert.Equal(t, bumped, f.sh(f.repo, submoduleOfMain))
			f.remove(w, plainly)
		})
	}
}

func TestASubmoduleThatWasMovedOnPurposeIsWork(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"back":    fillSubmodule + "git -C vendor/lib checkout -q HEAD~",
		"forward": advanceLibrary + "git submodule -q update --remote",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.addSubmodule()
			w := f.session(fillSubmodule + advanceLibrary + bumpSubmodule + mergeMainQuietly)
			assert.Empty(t, f.changed(w))

			f.sh(w.Path, move)

			assert.Equal(t, []string{"modified vendor/lib"}, f.changed(w))
			f.land(w, api.Squash)
			assert.Equal(t, f.sh(w.Path, submoduleOnDisk), f.sh(f.repo, submoduleOfMain))
		})
	}
}

func TestEditsInASubmoduleThatWasNeverUpdatedAreStillWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSubmodule()
	w := f.session(fillSubmodule + advanceLibrary + bumpSubmodule + mergeMainQuietly + "echo edit >vendor/lib/lib.txt")

	assert.Equal(t, []string{" M vendor/lib"}, f.shortStatus(w))
	f.refusal(w, plainly, "unsaved_work")
	f.sh(w.Path, "git -C vendor/lib checkout -q lib.txt")
	assert.Empty(t, f.changed(w))
}
