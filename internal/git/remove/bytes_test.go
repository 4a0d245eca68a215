package remove_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/git/gittest"
)

func TestRemovalSavesWhatAFilterWouldStrip(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `git config filter.strip.clean 'grep -v output'; echo '*.nb filter=strip' >.gitattributes
		echo code | tee run.nb >untouched.nb; git add .; git commit -qm notebooks`)

	edited := f.Session(`printf 'more code\noutput\n' | tee new.nb >run.nb`)
	assert.Equal(t, "more code\noutput\nmore code\noutput", f.AfterExpiry(f.Remove(edited, gittest.Force), "git show $REF:new.nb $REF:run.nb"))

	committed := f.Session(`printf 'more code\noutput\n' >run.nb; git commit -qam run`)
	assert.Equal(t, "run.nb\nmore code\noutput", f.AfterExpiry(f.Remove(committed, gittest.NoOptions), "cd $DIR/kept/files; ls; cat run.nb"))
}
