package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/git/gitcmd"
)

func FuzzAnyTitleGivesAFreeBranchThatGitTakes(f *testing.F) {
	f.Add("Fix the cart", "andon/FIX-the-cart-id/x")
	f.Add("..@{ İ.lock \xff", "Andon")
	f.Fuzz(func(t *testing.T, title, taken string) {
		branch := unusedBranchName(title, "id", []string{taken})
		assert.NotEqual(t, strings.ToLower(taken), branch)
		assert.Less(t, len(branch), 200, "it must fit in a file's name")
		assert.NoError(t, gitcmd.Runner{}.Run(t.Context(), "check-ref-format", "refs/heads/"+branch))
	})
}
