package git_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

// cloned makes the repository a clone of ours, of a new remote with the same files.
func (f *fixture) cloned(objectFormat string) {
	f.Helper()
	f.sh(f.repo, `rm -rf .git; git init -qb main --object-format=`+objectFormat+`; git add .; git commit -qm first; git clone -q --bare . "$TOP/origin.git"`)
	var err error
	f.repo, err = git.Clone(f.Context(), f.dir+"/data/clones", "file://"+f.dir+"/origin.git")
	require.NoError(f, err)
}

func (f *fixture) publish(w git.Worktree) {
	f.Helper()
	l := landingOf(w, api.Rebase)
	c, err := f.candidate(l)
	require.NoError(f, err)
	require.NoError(f, l.Publish(f.Context(), c))
}

func TestASHA256RepositoryIsClonedWorkedInAndLandedOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.cloned("sha256")
	w := f.plan("origin/main")
	f.create(w)
	f.sh(w.Path, "echo one >one; git add one; git commit -qm one")
	first := f.save(w)
	f.sh(w.Path, "echo two >two")
	undo, _ := f.rewind(w, first)
	assert.Equal(t, []string{"added one"}, f.changed(w))
	f.rewind(w, undo)

	f.publish(w)
	assert.Equal(t, "two", f.sh(f.dir, "git -C origin.git show main:two"))
	assert.Empty(t, f.remove(w, plainly).KeptBranch)
}

func TestLargeFilesReachTheRemoteBeforeTheCommitsThatNameThem(t *testing.T) {
	f := newFixture(t)
	f.cloned("sha1")
	// This git-lfs is a stand-in, which notes what the remote had when it ran.
	f.sh(f.repo, `mkdir -p .git/lfs/objects/ab "$TOP/bin"; cd "$TOP"
		printf '#!/bin/sh\necho "$@" $(git --git-dir="%s/origin.git" log --all --format=%%s) >>"%s/uploads"' "$TOP" "$TOP" >bin/git-lfs; chmod +x bin/git-lfs`)
	t.Setenv("PATH", f.dir+"/bin:"+os.Getenv("PATH"))
	w := f.plan("origin/main")
	f.create(w)
	work := f.sh(w.Path, "echo one >one; git add one; git commit -qm one; git rev-parse HEAD")

	_, err := landingOf(w, api.Squash).Push(t.Context(), "origin", work)
	require.NoError(t, err)
	f.sh(f.dir, "git -C origin.git branch -D "+w.Branch)
	f.publish(w)

	upload := "push origin " + work + " first"
	assert.Equal(t, upload+"\n"+upload, f.sh(f.dir, "cat uploads"))
}
