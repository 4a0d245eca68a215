package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRemovalSavesWhatAFilterWouldStrip(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `git config filter.strip.clean 'grep -v output'; echo '*.nb filter=strip' >.gitattributes
		echo code | tee run.nb >untouched.nb; git add .; git commit -qm notebooks`)

	edited := f.session(`printf 'more code\noutput\n' | tee new.nb >run.nb`)
	assert.Equal(t, "more code\noutput\nmore code\noutput", f.muchLater(f.remove(edited, force), "git show $REF:new.nb $REF:run.nb"))

	committed := f.session(`printf 'more code\noutput\n' >run.nb; git commit -qam run`)
	assert.Equal(t, "run.nb\nmore code\noutput", f.muchLater(f.remove(committed, plainly), "cd $DIR/kept/files; ls; cat run.nb"))
}
