package filesync

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
)

func TestWhatWasIgnoredInTheSandboxStaysOutOfTheWorkAfterARewind(t *testing.T) {
	f := newSession(t, "")
	save := func() api.Saved {
		f.sync(DepthWork)
		saved, err := checkpoint.Save(t.Context(), *f.plan.Checkout)
		require.NoError(t, err)
		return saved
	}
	rewind := func(to api.Saved) (undo api.Saved) {
		undo = save()
		_, err := checkpoint.Rewind(t.Context(), *f.plan.Checkout, undo, to)
		require.NoError(t, err)
		f.sync(DepthWork)
		f.sync(DepthWork)
		return undo
	}
	f.inside("echo one >one")
	first := save()
	f.inside(`printf 'local.conf\ndeps/\n' >>.gitignore; echo private >local.conf; mkdir deps; echo installed >deps/a`)

	undo := rewind(first)
	assert.Equal(t, "?? one", f.outside("git status -s"))
	assert.Equal(t, "?? one\nprivate", f.inside("git status -s; cat local.conf"))

	rewind(undo)
	assert.Equal(t, " M .gitignore\n?? one", f.inside("git status -s"))
	rewind(first)
	f.inside("git add -A; git commit -qm all")
	f.sync(DepthLast)
	assert.Equal(t, "one\nprivate", f.outside("git status -s; git show --format= --name-only; cat local.conf"))
}

func TestWhatASetupMadeInTheSandboxIsNotWork(t *testing.T) {
	f := newSession(t, "")
	require.NoError(t, create.BeginSetup(t.Context(), *f.plan.Checkout))
	f.inside("echo made >generated; echo locked >>a.txt")
	f.sync(DepthWork)
	_, err := create.EndSetup(t.Context(), *f.plan.Checkout, time.Now())
	require.NoError(t, err)

	f.inside("echo work >work")
	f.sync(DepthWork)

	changes, err := diff.Totals(t.Context(), *f.plan.Checkout)
	require.NoError(t, err)
	assert.Equal(t, 1, changes.Files)
	assert.Equal(t, "work", f.inside("git ls-files --others --exclude-standard"))
}
