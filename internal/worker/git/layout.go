package git

import (
	"cmp"
	"path/filepath"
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
