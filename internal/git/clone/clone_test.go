package clone_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

func TestASHA256RepositoryIsClonedWorkedInAndLandedOn(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.UseClone("sha256")
	w := f.Plan("origin/main")
	f.Create(w)
	f.Sh(w.Path, "echo one >one; git add one; git commit -qm one")
	first := f.Save(w)
	f.Sh(w.Path, "echo two >two")
	undo, _ := f.Rewind(w, first)
	assert.Equal(t, []string{"added one"}, f.Changed(w))
	f.Rewind(w, undo)

	f.Publish(w)
	assert.Equal(t, "two", f.Sh(f.Dir, "git -C origin.git show main:two"))
	assert.Empty(t, f.Remove(w, gittest.NoOptions).KeptBranch)
}

func TestLargeFilesReachTheRemoteBeforeTheCommitsThatNameThem(t *testing.T) {
	f := gittest.New(t)
	f.UseClone("sha1")
	// This fake git-lfs records what the remote had when it ran.
	f.Sh(f.Repo, `mkdir -p .git/lfs/objects/ab "$TOP/bin"; cd "$TOP"
		printf '#!/bin/sh\necho "$@" $(git --git-dir="%s/origin.git" log --all --format=%%s) >>"%s/uploads"' "$TOP" "$TOP" >bin/git-lfs; chmod +x bin/git-lfs`)
	t.Setenv("PATH", f.Dir+"/bin:"+os.Getenv("PATH"))
	w := f.Plan("origin/main")
	f.Create(w)
	work := f.Sh(w.Path, "echo one >one; git add one; git commit -qm one; git rev-parse HEAD")

	_, err := gittest.LandingOf(w, api.Squash).Push(t.Context(), "origin", work)
	require.NoError(t, err)
	f.Sh(f.Dir, "git -C origin.git branch -D "+w.Branch)
	f.Publish(w)

	upload := "push origin " + work + " first"
	assert.Equal(t, upload+"\n"+upload, f.Sh(f.Dir, "cat uploads"))
}
