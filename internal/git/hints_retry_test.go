package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

func TestWorkThatChangedSinceItWasReviewedLandsAfterAnotherLook(t *testing.T) {
	t.Parallel()
	reviews := map[string]func(*fixture, *git.Landing){
		"a preview": func(f *fixture, l *git.Landing) { l.Request.Preview = f.preview(*l).Token },
		"a diff":    func(f *fixture, l *git.Landing) { l.Request.Tree = f.diff(l.Worktree, "").Tree },
	}
	changes := map[string]string{
		"the work changed":   "echo late >late",
		"the base went back": `git -C "$REPO" reset -q --hard HEAD~`,
	}
	for reviewName, review := range reviews {
		for changeName, change := range changes {
			t.Run(reviewName+", and "+changeName, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t)
				w := f.session("echo first >first")
				f.land(w, api.Squash)
				f.sh(w.Path, "echo second >second")
				l := landingOf(w, api.Squash)
				review(f, &l)
				f.sh(w.Path, change)
				assert.Regexp(t, "Look at (it|the diff) again", f.refusedLanding(l, api.LandChanged).Cause)

				review(f, &l)
				require.NoError(t, f.tryToLand(l))

				assert.Equal(t, "second", f.sh(f.repo, "git show main:second"))
			})
		}
	}
}
