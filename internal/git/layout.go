package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file reads how a repository's checkouts are laid out on the disk. It runs no git.

// bareFolder is the usual name of a bare repository whose worktrees are its siblings.
const bareFolder = ".bare"

// gitDirAt returns the git folder of the checkout or bare repository whose top is dir, or "" if there is none.
func gitDirAt(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	for _, gitDir := range []string{gitDirOf(dir), filepath.Join(dir, ".git"), filepath.Join(dir, bareFolder), dir} {
		if isRepoOrRegistration(gitDir) {
			return gitDir
		}
	}
	return ""
}

func isRepoOrRegistration(dir string) bool {
	return dir != "" && exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(commonDirOf(dir), "objects"))
}

// commonDirOf returns the git folder that gitDir shares with the repository's other checkouts.
func commonDirOf(gitDir string) string {
	return absoluteFrom(gitDir, cmp.Or(readLine(filepath.Join(gitDir, "commondir")), "."))
}

// SharesRepoWith reports whether dir is the top of any checkout of the same repository, or its git folder.
func (w Worktree) SharesRepoWith(dir string) bool {
	gitDir := gitDirAt(dir)
	return gitDir != "" && sameFile(commonDirOf(gitDir), w.CommonDir)
}

// CopySources lists the user's checkouts that ignored files are copied from, best first. A linked
// worktree often lacks such files as .env, which are then in the main checkout.
func (w Worktree) CopySources() []string {
	sources := []string{w.Repo, w.MainRepo}
	if !exists(filepath.Join(w.CommonDir, "index")) { // A bare repository has none.
		sources = append(sources, primaryWorktree(w.CommonDir))
	}
	var unique []string
	for _, dir := range sources {
		if dir != "" && dir != w.CommonDir && !slices.Contains(unique, dir) {
			unique = append(unique, dir)
		}
	}
	return unique
}

// primaryWorktree returns the user's worktree of a bare repository that has the default branch,
// or else the first. It returns "" if the user has none.
func primaryWorktree(commonDir string) (top string) {
	registrations, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // There may be no such folder.
	for _, entry := range registrations {
		gitDir := filepath.Join(commonDir, "worktrees", entry.Name())
		checkout := checkoutOf(gitDir)
		if isOurRegistration(gitDir) || !exists(checkout) {
			continue
		}
		if readLine(filepath.Join(gitDir, "HEAD")) == readLine(filepath.Join(commonDir, "HEAD")) {
			return checkout
		}
		top = cmp.Or(top, checkout)
	}
	return top
}

func isOurRegistration(gitDir string) bool {
	return exists(filepath.Join(gitDir, stampFile)) || strings.HasPrefix(readLine(filepath.Join(gitDir, lockFile)), stampPrefix)
}

// projectFolder returns the folder that holds a git folder named .git or .bare. For any other it returns the git folder itself.
func projectFolder(commonDir string) string {
	if name := filepath.Base(commonDir); name == ".git" || name == bareFolder {
		return filepath.Dir(commonDir)
	}
	return commonDir
}
