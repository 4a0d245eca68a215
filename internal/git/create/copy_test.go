package create_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/git/gittest"
)

func TestNoVirtualenvIsCopiedHoweverItIsNamedOrMatched(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo '*' >.git/info/exclude
		mkdir -p py311/bin tools/env/bin conda/conda-meta "$TOP/elsewhere"; ln -s py311 link; ln -s "$TOP/elsewhere" far
		touch py311/pyvenv.cfg py311/bin/python tools/env/pyvenv.cfg conda/conda-meta/history "$TOP/elsewhere/pyvenv.cfg"`)
	for entry, named := range map[string]string{
		"py311": "py311", "py*": "py311", "py311/*": "py311", "py311/bin/python": "py311", "tools": "tools/env",
		"**/env": "tools/env", "conda": "conda", "link": "link", "link/bin": "link", "far": "far",
	} {
		w := f.Plan("")

		assert.Contains(t, f.Create(w, entry), "Did not copy "+named+": a virtualenv", entry)
		assert.Empty(t, f.Sh(w.Path, "git ls-files --others"), entry)
	}
}

func TestADoubleStarPatternCopiesFromEveryLevelOfTheProject(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `printf '.env*\nnode_modules\nother\n' >.gitignore; touch src/.env.example; git add -f .; git commit -qm example
		mkdir -p src/deep/er node_modules/lib; git worktree add -q other
		touch .env src/.env.local src/deep/er/.env node_modules/lib/.env other/.env`)
	w := f.Plan("")

	assert.Empty(t, f.Create(w, "**/.env*"))

	assert.Equal(t, ".env\nsrc/.env.local\nsrc/deep/er/.env", f.Sh(w.Path, "git ls-files --others"))
}
