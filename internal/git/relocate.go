package git

import (
	"cmp"
	"path/filepath"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// Relocated returns the worktree with the paths that its repository has now. They change when the user moves the
// repository and runs `git worktree repair`, or moves or removes the linked worktree that the session was started
// from. It runs no git command, and reads only one small file if nothing has changed.
func (w Worktree) Relocated() Worktree {
	if !w.Owned {
		return w
	}
	link := layout.GitDirOf(w.Path)
	commonDir := filepath.Dir(filepath.Dir(link))
	if link == "" || commonDir == w.CommonDir && fsutil.Exists(w.Repo) {
		return w
	}
	if !w.hasStamp(link, StampFile) || !fsutil.SameFile(layout.CheckoutOf(link), w.Path) {
		return w
	}
	// shift returns where a path is now, if it moved along with the git folder.
	shift := func(path string) string {
		relative, _ := filepath.Rel(w.CommonDir, path) // Both are absolute.
		return filepath.Join(commonDir, relative)
	}
	now := w
	now.CommonDir = commonDir
	now.GitDir = shift(w.GitDir)
	now.MainRepo = cmp.Or(checkoutAmong(commonDir, shift(w.MainRepo), w.MainRepo), layout.ProjectFolder(commonDir))
	now.Repo = checkoutAmong(now.GitDir, layout.CheckoutOf(now.GitDir), shift(w.Repo), w.Repo)
	if now.Repo == "" {
		now.Repo = now.MainRepo
		now.GitDir = commonDir
	}
	if now != w {
		now.FormerRepo = cmp.Or(w.FormerRepo, w.Repo)
		now.FormerMainRepo = cmp.Or(w.FormerMainRepo, w.MainRepo)
	}
	return now
}

// checkoutAmong returns the first of the folders whose git folder is gitDir, or "" if there is none.
func checkoutAmong(gitDir string, folders ...string) string {
	for _, dir := range folders {
		if fsutil.SameFile(layout.GitDirAt(dir), gitDir) {
			return dir
		}
	}
	return ""
}
