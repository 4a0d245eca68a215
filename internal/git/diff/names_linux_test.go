package diff_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

// latin1Name is not valid UTF-8. Linux and git allow it, and macOS does not.
const latin1Name = "caf\xe9"

func TestANewFileWhoseNameIsNotUTF8IsRestoredAndLands(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	start := f.Save(w)
	f.Sh(w.Path, "echo menu >"+latin1Name)

	undo := f.RewindWork(w, start)
	f.RewindWork(w, undo)
	assert.Equal(t, "menu", f.Sh(w.Path, "cat "+latin1Name), "after undoing a rewind")
	assert.Equal(t, "menu", f.Sh(f.ForkAt(w, undo).Path, "cat "+latin1Name), "in a fork")
	f.DeleteAndResume(w, "")
	f.Land(w, api.Squash)
	assert.Equal(t, "menu", f.Sh(f.Repo, "cat "+latin1Name))
}

func TestCopyEntersAFolderWhoseNameIsNotUTF8(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "mkdir -p build/"+latin1Name+"; echo menu >build/"+latin1Name+"/menu")
	w := f.Plan("")

	f.Create(w, "build")

	assert.Equal(t, "menu", f.Sh(w.Path, "cat build/"+latin1Name+"/menu"))
}
