// Package clone keeps a local clone of each repository that users name by its URL. It runs in the worker.
//
// A clone has no files checked out, and no local copies of the remote's branches. Sessions get worktrees of a clone
// just as they do of any other repository. Start with [Ensure].
package clone

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

const (
	// RemoteTimeout bounds a fetch or a push. It allows for the first fetch of a large repository.
	RemoteTimeout   = 30 * time.Minute
	codeFetchFailed = "fetch_failed"
)

// RemoteConfig has the settings for commands that contact a remote. They forbid the ext transport, which runs a
// command, and give up on a stalled download.
var RemoteConfig = append([]string{"protocol.ext.allow=never", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"}, gitcmd.DurableConfig...)

// fetchCount numbers a clone's fetches, so that all the callers who waited during one fetch can share the next.
type fetchCount struct {
	begun atomic.Int64
	ended int64 // the number of the last fetch that succeeded; guarded by git.WithRegistryLock
}

var fetchCounts sync.Map // of *fetchCount, by git folder

// Ensure creates or updates the clone of a URL below root, and returns its folder.
func Ensure(ctx context.Context, root, url string) (string, error) {
	if err := api.CheckGitURL(url); err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	// Git reports paths with their symbolic links resolved, and those paths are the keys of the locks.
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	name := strings.TrimSuffix(filepath.Base(strings.ReplaceAll(url, ":", "/")), ".git")
	dir := filepath.Join(root, fmt.Sprintf("%.8x", sha256.Sum256([]byte(url))), cmp.Or(git.Slug(name), "repo"))
	return dir, Fetch(ctx, filepath.Join(dir, ".git"), url)
}

// Fetch updates the clone whose git folder is gitDir, and creates it if necessary. It holds the lock of
// git.WithRegistryLock, because `git fetch` reads the HEAD of every worktree.
func Fetch(ctx context.Context, gitDir, url string) error {
	ctx, cancel := context.WithTimeout(ctx, RemoteTimeout)
	defer cancel()
	stored, _ := fetchCounts.LoadOrStore(gitDir, new(fetchCount))
	count := stored.(*fetchCount)
	before := count.begun.Load()
	err := git.WithRegistryLock(ctx, gitDir, func(runner gitcmd.Runner) error {
		if count.ended > before {
			return nil
		}
		number := count.begun.Add(1)
		if err := initialize(ctx, gitDir, url); err != nil {
			return err
		}
		runner = runner.WithConfig(RemoteConfig...)
		err := runner.Run(ctx, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-recurse-submodules", "--no-write-fetch-head",
			"--", url, "+refs/heads/*:"+git.RemoteBranches+"*")
		if err == nil {
			count.ended = number
			findDefaultBranch(ctx, runner)
		}
		return err
	})
	if failure, ok := errors.AsType[*gitcmd.Error](err); ok {
		return api.Invalid(codeFetchFailed, "can't fetch %s: %v", url, failure).
			WithHint("check the URL, and that git can read it on the worker without asking for a password")
	}
	return gitcmd.Explain(err, "fetch "+url)
}

// initialize creates an empty clone, unless it exists. The URL file is written last. Nothing uses the folder before
// that, so an interrupted call can be repeated.
func initialize(ctx context.Context, gitDir, url string) error {
	if fsutil.Exists(filepath.Join(gitDir, git.URLFile)) {
		return nil
	}
	top := filepath.Dir(gitDir)
	if err := os.MkdirAll(top, 0o700); err != nil {
		return err
	}
	format, err := objectFormat(ctx, gitDir, url)
	if err != nil {
		return err
	}
	// The initial branch is never created, so a session is free to check out any real branch.
	runner := gitcmd.InDir(top)
	for _, args := range [][]string{
		{"init", "--quiet", "--object-format=" + format, "--initial-branch=unused-by-andon"},
		{"config", "remote.origin.url", url},
		{"config", "remote.origin.fetch", "+refs/heads/*:" + git.RemoteBranches + "*"},
	} {
		if err := runner.Run(ctx, args...); err != nil {
			return err
		}
	}
	return renameio.WriteFile(filepath.Join(gitDir, git.URLFile), []byte(url+"\n"), 0o600, renameio.WithTempDir(gitDir))
}

// objectFormat returns the remote's hash algorithm. The clone must use the same one, or git can't fetch.
func objectFormat(ctx context.Context, gitDir, url string) (string, error) {
	branches, err := gitcmd.InCheckout(filepath.Dir(gitDir), gitDir).WithConfig(RemoteConfig...).Text(ctx, "ls-remote", "--heads", "--", url)
	switch id, _, _ := strings.Cut(branches, "\t"); {
	case err == nil && id == "":
		return "", api.Invalid(git.CodeBadBase, "%s has no branches", url).WithHint("push a first commit")
	case len(id) == 2*sha256.Size:
		return "sha256", err
	}
	return "sha1", err
}

// findDefaultBranch records the remote's default branch, unless it is already known. If none is found, each session
// must name its base.
func findDefaultBranch(ctx context.Context, runner gitcmd.Runner) {
	if tip, _ := runner.Resolve(ctx, git.RemoteBranches+"HEAD"); tip != "" {
		return
	}
	// A bare repository's HEAD often names a branch that was never pushed.
	for _, branch := range []string{"--auto", "main", "master"} {
		if runner.Run(ctx, "remote", "set-head", "origin", branch) == nil {
			return
		}
	}
}

// DefaultBranch returns the default branch of a clone's remote, or "" if it is not known.
func DefaultBranch(ctx context.Context, w git.Worktree) string {
	ref, _ := gitcmd.InRepo(w.CommonDir).Text(ctx, "symbolic-ref", "--quiet", git.RemoteBranches+"HEAD") // The command fails if there is none.
	return strings.TrimPrefix(ref, git.RemoteBranches)
}

// BaseIn returns the name by which git in dir knows a base. In a clone, a branch name means the remote's branch, and
// "" means the remote's default branch. In any other folder, base is returned as it is.
func BaseIn(ctx context.Context, dir, base string) (string, error) {
	clone := git.Worktree{CommonDir: filepath.Join(dir, ".git")}
	url := clone.URL()
	if url == "" {
		return base, nil
	}
	branch := git.RemoteBranches + cmp.Or(base, "HEAD")
	switch tip, _ := gitcmd.InRepo(clone.CommonDir).Resolve(ctx, branch); {
	case tip != "":
		return branch, nil
	case base == "":
		return "", api.Invalid(git.CodeBadBase, "%s has no default branch", url).WithHint("name a branch as the base")
	}
	return base, nil
}
