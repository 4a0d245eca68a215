package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

const (
	// writeSecrets makes one file that is a secret by its name, and one by its content.
	writeSecrets = `echo KEY=hunter2 >prod.env; printf -- '-----BEGIN %s KEY-----\nhunter2\n' PRIVATE >deploy; echo work >work; `
	collectTrash = "git reflog expire --expire=now --all; git gc -q --prune=now"
)

// mirrored returns the content of every object that `git push --mirror` sends.
func (f *fixture) mirrored() string {
	f.Helper()
	return f.sh(f.repo, `rm -rf ../mirror; git init -q --bare ../mirror; git push -q --mirror ../mirror
		git -C ../mirror cat-file --batch-all-objects --batch`)
}

func TestAMirrorPushSendsNoNewSecretAndNoneIsLost(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	start := f.save(w)
	f.sh(w.Path, writeSecrets)
	files := f.files(w)

	undo, _ := f.rewind(w, start)
	assert.Empty(t, f.changed(w))
	assert.NotContains(t, f.mirrored(), "hunter2", "checkpoints and kept refs")
	f.sh(f.repo, collectTrash)
	f.rewind(w, undo)
	assert.Equal(t, files, f.files(w), "an undo")

	f.sh(f.repo, collectTrash)
	fork, err := w.PlanFork(t.Context(), undo.Commit, f.request(""))
	require.NoError(t, err)
	f.create(fork)
	_, err = fork.SaveStart(t.Context())
	require.NoError(t, err)
	assert.Equal(t, files, f.files(fork), "a fork")

	f.sh(w.Path, "git add deploy")
	removal := f.remove(w, force)
	assert.NotContains(t, f.mirrored(), "hunter2", "the trash, and the fork's checkpoint")
	assert.Equal(t, "work\nKEY=hunter2\nhunter2", f.muchLater(removal, "git show $REF:work; cd $DIR/kept/files; cat prod.env; tail -1 deploy"))

	f.deleteAndResume(fork, "")
	assert.Equal(t, files, f.files(fork), "a resume")
}

func TestRemovalSavesSecretsThatAreInNoFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	rewound := f.session("")
	start := f.save(rewound)
	f.sh(rewound.Path, writeSecrets)
	f.rewind(rewound, start)
	deleted := f.session(writeSecrets)
	f.save(deleted)
	f.sh(f.repo, "rm -r "+deleted.Path+"; "+collectTrash)
	staged := f.session(writeSecrets + "git add .; rm prod.env")

	for _, removal := range []api.Removal{f.remove(rewound, plainly), f.remove(deleted, plainly), f.remove(staged, force)} {
		assert.Equal(t, "KEY=hunter2", f.muchLater(removal, "find $DIR/kept -name prod.env -exec cat {} +"))
	}
	assert.NotContains(t, f.mirrored(), "hunter2")
	assert.NoDirExists(t, f.repo+"/.git/andon")
}

func TestACheckpointDoesNotPublishASecretThatWasAmendedAway(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(writeSecrets + "git add .; git commit -qm all")
	committed, files := f.save(w), f.files(w)
	f.sh(w.Path, "git rm -q prod.env deploy; git commit -q --amend -m work; "+collectTrash)

	assert.NotContains(t, f.mirrored(), "hunter2")
	f.rewind(w, committed)
	assert.Equal(t, files, f.files(w))
}

func TestAMirrorPushSendsNoPlaintextOfAnEncryptedFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// gzip stands in for git-crypt.
	f.sh(f.repo, `git config filter.crypt.clean 'gzip -n | base64'; git config filter.crypt.smudge 'base64 -d | gunzip'
		echo 'vault filter=crypt' >.gitattributes; echo old >vault; git add .; git commit -qm vault`)
	w := f.session("echo hunter2 >vault")
	saved := f.save(w)
	f.sh(w.Path, "echo hunter2 again >vault; "+collectTrash)

	f.rewind(w, saved)
	assert.Equal(t, "hunter2", f.sh(w.Path, "cat vault"))
	removal := f.remove(w, force)
	assert.NotContains(t, f.mirrored(), "hunter2")
	assert.Equal(t, "hunter2", f.muchLater(removal, "git cat-file --filters $REF:vault"))
}
