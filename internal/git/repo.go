package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

const (
	// RemoteBranches is the prefix under which a clone that Andon made has the remote's branches.
	// Such a clone has no local copies of those branches, so a fetch can never touch a branch that a session made.
	RemoteBranches = "refs/remotes/origin/"

	// URLFile is the file in such a clone's git folder that holds the URL.
	URLFile = "andon-url"
)

// URL returns the URL of the remote if the repository is a clone that Andon made, and otherwise "".
func (w Worktree) URL() string {
	if w.CommonDir == "" {
		return ""
	}
	return fsutil.ReadLine(filepath.Join(w.CommonDir, URLFile))
}

// RepoName returns the repository as users name it: the URL of a clone, or else the top of their checkout.
func (w Worktree) RepoName() string { return cmp.Or(w.URL(), w.Repo) }

// LandingRef returns the ref that a landing on a branch moves. In a clone that Andon made, that is the
// remote-tracking branch.
func (w Worktree) LandingRef(branch string) string {
	if w.URL() != "" {
		return RemoteBranches + branch
	}
	return "refs/heads/" + branch
}

// SharesRepoWith reports whether dir is the top of any checkout of the same repository, or its git folder.
func (w Worktree) SharesRepoWith(dir string) bool {
	gitDir := layout.GitDirAt(dir)
	return gitDir != "" && fsutil.SameFile(layout.CommonDirOf(gitDir), w.CommonDir)
}

// CopySources returns the user's checkouts that ignored files are copied from, in order of preference. A linked
// worktree often lacks files such as .env, which the main checkout has.
func (w Worktree) CopySources() []string {
	sources := []string{w.Repo, w.MainRepo}
	if !fsutil.Exists(filepath.Join(w.CommonDir, "index")) { // A bare repository has no index.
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

// primaryWorktree chooses among the worktrees that the user has added to a bare repository. It returns the one that is
// on the default branch, or else the first one. It returns "" if there are none.
func primaryWorktree(commonDir string) (top string) {
	registrations, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // There may be no such folder.
	for _, entry := range registrations {
		gitDir := filepath.Join(commonDir, "worktrees", entry.Name())
		checkout := layout.CheckoutOf(gitDir)
		if isAndonRegistration(gitDir) || !fsutil.Exists(checkout) {
			continue
		}
		if fsutil.ReadLine(filepath.Join(gitDir, "HEAD")) == fsutil.ReadLine(filepath.Join(commonDir, "HEAD")) {
			return checkout
		}
		top = cmp.Or(top, checkout)
	}
	return top
}

func isAndonRegistration(gitDir string) bool {
	return fsutil.Exists(filepath.Join(gitDir, StampFile)) || strings.HasPrefix(fsutil.ReadLine(filepath.Join(gitDir, LockFile)), stampPrefix)
}
