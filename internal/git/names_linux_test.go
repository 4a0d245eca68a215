package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// latin1Name is not valid UTF-8. Linux and git allow it, and macOS does not.
const latin1Name = "caf\xe9"

func TestANewFileWhoseNameIsNotUTF8IsRestoredAndLands(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	start := f.save(w)
	f.sh(w.Path, "echo menu >"+latin1Name)

	undo := f.rewindWork(w, start)
	f.rewindWork(w, undo)
	assert.Equal(t, "menu", f.sh(w.Path, "cat "+latin1Name), "after undoing a rewind")
	assert.Equal(t, "menu", f.sh(f.forkAt(w, undo).Path, "cat "+latin1Name), "in a fork")
	f.deleteAndResume(w, "")
	f.land(w, api.Squash)
	assert.Equal(t, "menu", f.sh(f.repo, "cat "+latin1Name))
}

func TestCopyEntersAFolderWhoseNameIsNotUTF8(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "mkdir -p build/"+latin1Name+"; echo menu >build/"+latin1Name+"/menu")
	w := f.plan("")

	f.create(w, "build")

	assert.Equal(t, "menu", f.sh(w.Path, "cat build/"+latin1Name+"/menu"))
}
