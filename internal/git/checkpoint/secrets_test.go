package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

const (
	// writeSecrets makes one file that is a secret by its name, and one by its content.
	writeSecrets   = `echo KEY=hunter2 >prod.env; printf -- '-----BEGIN %s KEY-----\nhunter2\n' PRIVATE >deploy; echo work >work; `
	collectGarbage = "git reflog expire --expire=now --all; git gc -q --prune=now"
)

// mirrored returns the content of every object that `git push --mirror` sends.
func mirrored(f *gittest.Fixture) string {
	f.Helper()
	return f.Sh(f.Repo, `rm -rf ../mirror; git init -q --bare ../mirror; git push -q --mirror ../mirror
		git -C ../mirror cat-file --batch-all-objects --batch`)
}

func TestAMirrorPushSendsNoNewSecretAndNoneIsLost(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	start := f.Save(w)
	f.Sh(w.Path, writeSecrets)
	files := readFiles(f, w)

	undo, _ := f.Rewind(w, start)
	assert.Empty(t, f.Changed(w))
	assert.NotContains(t, mirrored(f), "hunter2", "checkpoints and kept refs")
	f.Sh(f.Repo, collectGarbage)
	f.Rewind(w, undo)
	assert.Equal(t, files, readFiles(f, w), "an undo")

	f.Sh(f.Repo, collectGarbage)
	fork, err := create.PlanFork(t.Context(), w, undo.Commit, f.Request(""))
	require.NoError(t, err)
	f.Create(fork)
	_, err = checkpoint.SaveStart(t.Context(), fork)
	require.NoError(t, err)
	assert.Equal(t, files, readFiles(f, fork), "a fork")

	f.Sh(w.Path, "git add deploy")
	removal := f.Remove(w, gittest.Force)
	assert.NotContains(t, mirrored(f), "hunter2", "the trash, and the fork's checkpoint")
	assert.Equal(t, "work\nKEY=hunter2\nhunter2", f.AfterExpiry(removal, "git show $REF:work; cd $DIR/kept/files; cat prod.env; tail -1 deploy"))

	f.DeleteAndResume(fork, "")
	assert.Equal(t, files, readFiles(f, fork), "a resume")
}

func TestRemovalSavesSecretsThatAreInNoFolder(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	rewound := f.Session("")
	start := f.Save(rewound)
	f.Sh(rewound.Path, writeSecrets)
	f.Rewind(rewound, start)
	deleted := f.Session(writeSecrets)
	f.Save(deleted)
	f.Sh(f.Repo, "rm -r "+deleted.Path+"; "+collectGarbage)
	staged := f.Session(writeSecrets + "git add .; rm prod.env")

	for _, removal := range []api.Removal{f.Remove(rewound, gittest.NoOptions), f.Remove(deleted, gittest.NoOptions), f.Remove(staged, gittest.Force)} {
		assert.Equal(t, "KEY=hunter2", f.AfterExpiry(removal, "find $DIR/kept -name prod.env -exec cat {} +"))
	}
	assert.NotContains(t, mirrored(f), "hunter2")
	assert.NoDirExists(t, f.Repo+"/.git/andon")
}

func TestACheckpointDoesNotPublishASecretThatWasAmendedAway(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(writeSecrets + "git add .; git commit -qm all")
	committed := f.Save(w)
	files := readFiles(f, w)
	f.Sh(w.Path, "git rm -q prod.env deploy; git commit -q --amend -m work; "+collectGarbage)

	assert.NotContains(t, mirrored(f), "hunter2")
	f.Rewind(w, committed)
	assert.Equal(t, files, readFiles(f, w))
}

func TestAMirrorPushSendsNoPlaintextOfAnEncryptedFile(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	// gzip simulates git-crypt.
	f.Sh(f.Repo, `git config filter.crypt.clean 'gzip -n | base64'; git config filter.crypt.smudge 'base64 -d | gunzip'
		echo 'vault filter=crypt' >.gitattributes; echo old >vault; git add .; git commit -qm vault`)
	w := f.Session("echo hunter2 >vault")
	saved := f.Save(w)
	f.Sh(w.Path, "echo hunter2 again >vault; "+collectGarbage)

	f.Rewind(w, saved)
	assert.Equal(t, "hunter2", f.Sh(w.Path, "cat vault"))
	removal := f.Remove(w, gittest.Force)
	assert.NotContains(t, mirrored(f), "hunter2")
	assert.Equal(t, "hunter2", f.AfterExpiry(removal, "git cat-file --filters $REF:vault"))
}
