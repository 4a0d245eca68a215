package shellenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestSearchPathsIntoTheCheckoutLeadIntoTheWorktree(t *testing.T) {
	dir := t.TempDir()
	shop, worktree, virtualenv := dir+"/shop", dir+"/worktree", dir+"/kept-elsewhere"
	write(t, worktree+"/src/shop.py", "")
	write(t, virtualenv+"/pyvenv.cfg", "")
	write(t, virtualenv+"/lib/python3.12/site-packages/__editable___cart_1_finder.py", "MAPPING: dict[str, str] = {'cart': '"+shop+"/libs/cart'}\n")
	env := Env{"PATH": virtualenv + "/bin:" + shop + "/bin:/usr/bin", "PYTHONPATH": shop + "/src:" + shop + "/ignored", "DATA": shop + "/data"}

	env.Redirect(Project{Checkouts: []string{shop}}, worktree)

	assert.Equal(t, Env{
		"PATH":       virtualenv + "/bin:" + worktree + "/bin:" + shop + "/bin:/usr/bin",
		"PYTHONPATH": worktree + "/src:" + worktree + "/ignored:" + shop + "/ignored:" + worktree + "/libs",
		"DATA":       shop + "/data",
	}, env)
}

func TestAFolderGetsOnlyTheNearestEnvrcAboveIt(t *testing.T) {
	work := t.TempDir()
	for _, dir := range []string{"", "/shop/mail", "/blog"} {
		write(t, work+dir+"/.envrc", "")
	}
	shop := []string{work + "/shop"}

	assert.True(t, Project{Checkouts: shop}.usesEnvrcIn(work))
	assert.True(t, Project{Checkouts: shop, Subdir: "mail"}.usesEnvrcIn(work+"/shop/mail"))
	assert.False(t, Project{Checkouts: shop, Subdir: "web"}.usesEnvrcIn(work+"/shop/mail"))
	assert.False(t, Project{Checkouts: []string{work + "/blog"}}.usesEnvrcIn(work))
}
