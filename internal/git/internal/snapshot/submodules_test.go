package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

func TestASubmoduleThatWasNeverUpdatedIsNotWork(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"merge":                     gittest.FillSubmodule + gittest.AdvanceLibrary + gittest.BumpSubmodule + gittest.AddFile("mine") + gittest.MergeMainQuietly,
		"rebase":                    gittest.FillSubmodule + gittest.AdvanceLibrary + gittest.BumpSubmodule + gittest.AddFile("mine") + "git rebase -q main",
		"fast-forward":              gittest.FillSubmodule + gittest.AdvanceLibrary + gittest.BumpSubmodule + gittest.MergeMainQuietly + gittest.AddFile("mine"),
		"cloned at the new version": gittest.AdvanceLibrary + gittest.FillSubmodule + gittest.BumpSubmodule + gittest.AddFile("mine") + gittest.MergeMainQuietly,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Session(script)
			bumped := f.Sh(f.Repo, gittest.SubmoduleOfMain)

			assert.Empty(t, f.ShortStatus(w))
			assert.Equal(t, []string{"added mine"}, f.Changed(w))
			assert.Empty(t, f.Save(w).LeftOut)
			f.Land(w, api.Squash)
			assert.Equal(t, bumped, f.Sh(f.Repo, gittest.SubmoduleOfMain))
			f.Remove(w, gittest.NoOptions)
		})
	}
}

func TestASubmoduleThatWasMovedOnPurposeIsWork(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"back":    gittest.FillSubmodule + "git -C vendor/lib checkout -q HEAD~",
		"forward": gittest.AdvanceLibrary + "git submodule -q update --remote",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Session(gittest.FillSubmodule + gittest.AdvanceLibrary + gittest.BumpSubmodule + gittest.MergeMainQuietly)
			assert.Empty(t, f.Changed(w))

			f.Sh(w.Path, move)

			assert.Equal(t, []string{"modified vendor/lib"}, f.Changed(w))
			f.Land(w, api.Squash)
			assert.Equal(t, f.Sh(w.Path, gittest.SubmoduleOnDisk), f.Sh(f.Repo, gittest.SubmoduleOfMain))
		})
	}
}

func TestEditsInASubmoduleThatWasNeverUpdatedAreStillWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddSubmodule()
	w := f.Session(gittest.FillSubmodule + gittest.AdvanceLibrary + gittest.BumpSubmodule + gittest.MergeMainQuietly + "echo edit >vendor/lib/lib.txt")

	assert.Equal(t, []string{" M vendor/lib"}, f.ShortStatus(w))
	f.RefusedRemoval(w, gittest.NoOptions, "unsaved_work")
	f.Sh(w.Path, "git -C vendor/lib checkout -q lib.txt")
	assert.Empty(t, f.Changed(w))
}
