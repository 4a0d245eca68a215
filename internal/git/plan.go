package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// noWorktreeHint is the end of several hints. The web page and the API show them too, so it can't just name the
// CLI's flag.
const noWorktreeHint = "start the session without a worktree (`andon new --no-worktree`)"

var safeID = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// Request has what Plan needs to choose a worktree.
type Request struct {
	Dir     string // anywhere in the user's checkout
	Base    string // what to start from; by default Dir's current commit
	Title   string
	ID      string
	Root    string // the folder that holds all of Andon's worktrees
	Scratch string // the session's scratch folder, for caches and small records
	Race    string // the id of the session's race (several sessions with the same prompt), if any
}

// Plan chooses a worktree's folder, branch and first commit. It changes nothing.
func Plan(ctx context.Context, req Request) (Worktree, error) {
	if !safeID().MatchString(req.ID) || !filepath.IsAbs(req.Root) || !filepath.IsAbs(req.Scratch) {
		return Worktree{}, fmt.Errorf("plan a worktree: need a plain id and absolute folders, not %q, %q and %q", req.ID, req.Root, req.Scratch)
	}
	if err := RequireFolder(req.Dir); err != nil {
		return Worktree{}, err
	}
	if strings.HasPrefix(req.Base, "-") || strings.ContainsAny(req.Base, "\x00\n") {
		return Worktree{}, badBase(req.Base, req.Dir)
	}

	w, err := locateProject(ctx, req.Dir, cmp.Or(req.Base, "HEAD"))
	if err != nil {
		return Worktree{}, err
	}
	runner := gitcmd.InRepo(w.CommonDir)
	taken, err := runner.Lines(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--ignore-case",
		"refs/heads/andon*", "refs/heads/andon*/**")
	switch {
	case err != nil:
		return Worktree{}, gitcmd.Explain(err, "list the branches of "+w.Repo)
	case w.BaseCommit == "" && cmp.Or(req.Base, "HEAD") == "HEAD":
		return Worktree{}, api.Invalid(codeNoCommits, "can't make a worktree in %s: the repository has no commits", w.Repo).
			WithHint("commit something first, or " + noWorktreeHint)
	case w.BaseCommit == "":
		return Worktree{}, badBase(req.Base, w.Repo)
	}

	w.Base, err = landingBranch(ctx, runner, w.BaseRef)
	if err != nil {
		return Worktree{}, gitcmd.Explain(err, "list the remotes of "+w.Repo)
	}
	w.Path = filepath.Join(req.Root, strings.TrimSuffix(filepath.Base(w.MainRepo), ".git"), req.ID)
	w.Branch = unusedBranchName(req.Title, req.ID, taken)
	w.Owned = true
	w.ID = req.ID
	w.Scratch = req.Scratch
	w.Race = req.Race
	return w, nil
}

// ResolveBase returns the commit that a worktree for the request would start from now.
func ResolveBase(ctx context.Context, req Request) (string, error) {
	planned, err := Plan(ctx, req)
	return planned.BaseCommit, err
}

// PinnedTo returns a copy of a planned worktree that starts from an earlier commit of its base.
func (w Worktree) PinnedTo(ctx context.Context, commit string) (Worktree, error) {
	found, err := gitcmd.InRepo(w.CommonDir).Resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		err = badBase(commit, w.Repo)
	}
	w.BaseCommit = commit
	return w, err
}

// InPlace describes a session that runs in the user's own folder. Its diff starts at the commit that HEAD has now.
// If git can't read the folder, or is not installed, inGit is false and there is no error.
func InPlace(ctx context.Context, dir, scratch string) (w Worktree, inGit bool, err error) {
	if err := RequireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locate(ctx, dir, "HEAD")
	if err != nil && !api.HasCode(err, codeNotARepo) && !api.HasCode(err, gitcmd.CodeGitMissing) {
		return Worktree{}, false, err
	}
	w.Branch = strings.TrimPrefix(w.BaseRef, "refs/heads/")
	w.BaseRef = ""
	w.Scratch = scratch
	w.Path, err = filepath.Abs(dir)
	return w, w.Repo != "", err
}

// Describe returns the repository that a worktree for dir would belong to. Branch is set to the branch that is
// checked out there.
func Describe(ctx context.Context, dir string) (w Worktree, inGit bool, err error) {
	if err := RequireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locateProject(ctx, dir, "HEAD")
	if api.HasCode(err, codeNotARepo) || api.HasCode(err, gitcmd.CodeGitMissing) {
		return Worktree{}, false, nil
	}
	w.Path = w.Repo
	w.Branch = strings.TrimPrefix(w.BaseRef, "refs/heads/")
	w.BaseRef = ""
	return w, err == nil, err
}

// RequireFolder returns a problem unless dir is a folder.
func RequireFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return api.Invalid(codeNoSuchFolder, "there is no folder at %s", dir).WithHint("check the path")
	}
	return nil
}

func badBase(base, repo string) error {
	return api.Invalid(CodeBadBase, "%q is not a branch, tag or commit in %s", base, repo).
		WithHint("see `git branch --all` for the names; a remote's branch is written as origin/NAME")
}

// landingBranch returns the local name of the branch that a ref names: main for refs/remotes/origin/main.
func landingBranch(ctx context.Context, runner gitcmd.Runner, ref string) (string, error) {
	tracking, isRemote := strings.CutPrefix(ref, "refs/remotes/")
	if !isRemote {
		return strings.TrimPrefix(ref, "refs/heads/"), nil
	}
	_, branch, _ := strings.Cut(tracking, "/")
	if !strings.Contains(branch, "/") {
		return branch, nil
	}
	// The second slash may be part of the remote's name.
	remotes, err := runner.Lines(ctx, "remote")
	for _, remote := range remotes {
		if rest, ok := strings.CutPrefix(tracking, remote+"/"); ok {
			branch = rest
		}
	}
	return branch, err
}
