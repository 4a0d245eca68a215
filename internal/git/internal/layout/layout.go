// Package layout finds the git folders of a repository and its checkouts by reading git's own link files. It runs no
// git command. markers.go names the files that Andon adds to a worktree's registration, which is the folder
// .git/worktrees/NAME.
package layout

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git/internal/fsutil"
)

// BareFolder is the usual name of a bare repository whose worktrees are its siblings.
const BareFolder = ".bare"

// GitDirAt returns the git folder of the checkout or bare repository whose top is dir, or "" if there is none.
func GitDirAt(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	for _, gitDir := range []string{GitDirOf(dir), filepath.Join(dir, ".git"), filepath.Join(dir, BareFolder), dir} {
		if IsRepoOrRegistration(gitDir) {
			return gitDir
		}
	}
	return ""
}

// IsRepoOrRegistration reports whether dir is a repository's git folder or a linked worktree's registration.
func IsRepoOrRegistration(dir string) bool {
	return dir != "" && fsutil.Exists(filepath.Join(dir, "HEAD")) && fsutil.Exists(filepath.Join(CommonDirOf(dir), "objects"))
}

// CommonDirOf returns the git folder that gitDir shares with the repository's other checkouts.
func CommonDirOf(gitDir string) string {
	return fsutil.Resolve(gitDir, cmp.Or(fsutil.ReadLine(filepath.Join(gitDir, "commondir")), "."))
}

// ProjectFolder returns the folder that holds a git folder named .git or .bare. For a git folder with any other name,
// it returns that folder itself.
func ProjectFolder(commonDir string) string {
	if name := filepath.Base(commonDir); name == ".git" || name == BareFolder {
		return filepath.Dir(commonDir)
	}
	return commonDir
}

// GitDirOf returns the git folder that the .git file of a linked worktree or a submodule points to, or "" if there
// is no such file.
func GitDirOf(top string) string {
	link, ok := strings.CutPrefix(fsutil.ReadLine(filepath.Join(top, ".git")), "gitdir: ")
	if !ok {
		return ""
	}
	return fsutil.Resolve(top, link)
}

// CheckoutOf returns the folder that a registration points back to, or "" if it names none.
func CheckoutOf(gitDir string) string {
	link := fsutil.ReadLine(filepath.Join(gitDir, "gitdir"))
	if link == "" {
		return ""
	}
	return filepath.Dir(fsutil.Resolve(gitDir, link))
}
