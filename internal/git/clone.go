package git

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
)

const (
	// remoteBranches is the prefix under which a clone that Andon made has the remote's branches.
	// It has no local copies of them, so a fetch can never touch a branch that a session made.
	remoteBranches = "refs/remotes/origin/"

	// urlFile is the file in such a clone's git folder that holds the URL.
	urlFile = "andon-url"
)

const (
	// remoteTimeLimit allows for a first fetch of a large repository.
	remoteTimeLimit = 30 * time.Minute
	codeFetchFailed = "fetch_failed"
)

// remoteConfig keeps git to its own transports, and gives up on one that has stalled.
var remoteConfig = append([]string{"protocol.ext.allow=never", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"}, durable...)

// fetches counts a clone's fetches, so that those who queued behind one share the next.
type fetches struct {
	begun atomic.Int64
	ended int64 // the last that succeeded; guarded by the registry's lock
}

var cloneFetches sync.Map // of *fetches, by git folder

// Clone gives the folder under root that has a URL's repository, as it is now.
func Clone(ctx context.Context, root, url string) (string, error) {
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
	dir := filepath.Join(root, fmt.Sprintf("%.8x", sha256.Sum256([]byte(url))), cmp.Or(slug(name), "repo"))
	return dir, fetch(ctx, filepath.Join(dir, ".git"), url)
}

// fetch holds the registry, because it reads the HEAD of every worktree.
func fetch(ctx context.Context, gitDir, url string) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeLimit)
	defer cancel()
	stored, _ := cloneFetches.LoadOrStore(gitDir, new(fetches))
	count := stored.(*fetches)
	before := count.begun.Load()
	err := changeRegistry(ctx, gitDir, func(git runner) error {
		if count.ended > before {
			return nil
		}
		number := count.begun.Add(1)
		if err := initClone(ctx, gitDir, url); err != nil {
			return err
		}
		git = git.withConfig(remoteConfig...)
		err := git.run(ctx, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-recurse-submodules", "--no-write-fetch-head",
			"--", url, "+refs/heads/*:"+remoteBranches+"*")
		if err == nil {
			count.ended = number
			findDefaultBranch(ctx, git)
		}
		return err
	})
	if refusal, ok := errors.AsType[*failure](err); ok {
		return api.Invalid(codeFetchFailed, "can't fetch %s: %v", url, refusal).
			WithHint("check the URL, and that git can read it on the worker without asking for a password")
	}
	return explain(err, "fetch "+url)
}

// initClone writes the URL last. Until then nothing has used the folder, so it can start afresh.
func initClone(ctx context.Context, gitDir, url string) error {
	if exists(filepath.Join(gitDir, urlFile)) {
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
	git := inDir(top)
	for _, args := range [][]string{
		{"init", "--quiet", "--object-format=" + format, "--initial-branch=unused-by-andon"},
		{"config", "remote.origin.url", url},
		{"config", "remote.origin.fetch", "+refs/heads/*:" + remoteBranches + "*"},
	} {
		if err := git.run(ctx, args...); err != nil {
			return err
		}
	}
	return renameio.WriteFile(filepath.Join(gitDir, urlFile), []byte(url+"\n"), 0o600, renameio.WithTempDir(gitDir))
}

// objectFormat is the remote's, since git can't fetch from one hash into another.
func objectFormat(ctx context.Context, gitDir, url string) (string, error) {
	branches, err := inCheckout(filepath.Dir(gitDir), gitDir).withConfig(remoteConfig...).text(ctx, "ls-remote", "--heads", "--", url)
	switch id, _, _ := strings.Cut(branches, "\t"); {
	case err == nil && id == "":
		return "", api.Invalid(codeBadBase, "%s has no branches", url).WithHint("push a first commit")
	case len(id) == 2*sha256.Size:
		return "sha256", err
	}
	return "sha1", err
}

// findDefaultBranch asks the remote only while it is not known. Without one, a session must name its base.
func findDefaultBranch(ctx context.Context, git runner) {
	if tip, _ := git.resolve(ctx, remoteBranches+"HEAD"); tip != "" {
		return
	}
	// A bare repository's HEAD often names a branch that was never pushed.
	for _, branch := range []string{"--auto", "main", "master"} {
		if git.run(ctx, "remote", "set-head", "origin", branch) == nil {
			return
		}
	}
}

// URL is what the repository was cloned from, if it is a clone of ours.
func (w Worktree) URL() string {
	if w.CommonDir == "" {
		return ""
	}
	return readLine(filepath.Join(w.CommonDir, urlFile))
}

// RepoName is the repo as users name it: the URL of a clone, or else the top of their checkout.
func (w Worktree) RepoName() string { return cmp.Or(w.URL(), w.Repo) }

// DefaultBranch is the one that a clone's remote has checked out, or "".
func (w Worktree) DefaultBranch(ctx context.Context) string {
	ref, _ := inRepo(w.CommonDir).text(ctx, "symbolic-ref", "--quiet", remoteBranches+"HEAD") // fails if there is none
	return strings.TrimPrefix(ref, remoteBranches)
}

// BaseIn gives the name that a base has in dir. In a clone of ours a branch is the
// remote's, and no base is the remote's default.
func BaseIn(ctx context.Context, dir, base string) (string, error) {
	clone := Worktree{CommonDir: filepath.Join(dir, ".git")}
	url := clone.URL()
	if url == "" {
		return base, nil
	}
	branch := remoteBranches + cmp.Or(base, "HEAD")
	switch tip, _ := inRepo(clone.CommonDir).resolve(ctx, branch); {
	case tip != "":
		return branch, nil
	case base == "":
		return "", api.Invalid(codeBadBase, "%s has no default branch", url).WithHint("name a branch as the base")
	}
	return base, nil
}
