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
	// RemoteTimeout allows for a first fetch of a large repository.
	RemoteTimeout   = 30 * time.Minute
	codeFetchFailed = "fetch_failed"
)

// RemoteConfig keeps git to its own transports, and gives up on one that has stalled.
var RemoteConfig = append([]string{"protocol.ext.allow=never", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"}, gitcmd.DurableConfig...)

// fetchCount counts a clone's fetches, so that those who queued behind one share the next.
type fetchCount struct {
	begun atomic.Int64
	ended int64 // the last that succeeded; guarded by the registry's lock
}

var fetchCounts sync.Map // of *fetches, by git folder

// Ensure gives the folder under root that has a URL's repository, as it is now.
func Ensure(ctx context.Context, root, url string) (string, error) {
	if err := api.CheckGitURL(url); err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	// git gives the folder with its links resolved, and the locks go by that.
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	name := strings.TrimSuffix(filepath.Base(strings.ReplaceAll(url, ":", "/")), ".git")
	dir := filepath.Join(root, fmt.Sprintf("%.8x", sha256.Sum256([]byte(url))), cmp.Or(git.Slug(name), "repo"))
	return dir, Fetch(ctx, filepath.Join(dir, ".git"), url)
}

// Fetch holds the registry, because it reads the HEAD of every worktree.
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
	if refusal, ok := errors.AsType[*gitcmd.Error](err); ok {
		return api.Invalid(codeFetchFailed, "can't fetch %s: %v", url, refusal).
			WithHint("check the URL, and that git can read it on the worker without asking for a password")
	}
	return gitcmd.Explain(err, "fetch "+url)
}

// initialize writes the URL last. Until then nothing has used the folder, so it can start afresh.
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
	// The branch that it has checked out is never made, so a session is free to check out any other.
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

// objectFormat is the remote's, since git can't fetch from one hash into another.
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

// findDefaultBranch asks the remote only while it is not known. Without one, a session must name its base.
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

// DefaultBranch is the one that a clone's remote has checked out, or "".
func DefaultBranch(ctx context.Context, w git.Worktree) string {
	ref, _ := gitcmd.InRepo(w.CommonDir).Text(ctx, "symbolic-ref", "--quiet", git.RemoteBranches+"HEAD") // fails if there is none
	return strings.TrimPrefix(ref, git.RemoteBranches)
}

// BaseIn gives the name that a base has in dir. In a clone of ours a branch is the
// remote's, and no base is the remote's default.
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
