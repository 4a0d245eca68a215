package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// withoutWorktree ends a hint that the web page and the API show too, so it can't just name the flag.
const withoutWorktree = "start the session without a worktree (`andon new --no-worktree`)"

// Request asks for a worktree.
type Request struct {
	Dir     string // anywhere in the user's checkout
	Base    string // what to start from; by default Dir's current commit
	Title   string
	ID      string
	Root    string // the folder for all our worktrees
	Scratch string // this session's private folder
	Race    string // that it is an entrant of, if any
}

var (
	safeID = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	word   = lazyregexp.New(`[\pL\pN]+`)
)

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
			WithHint("commit something first, or " + withoutWorktree)
	case w.BaseCommit == "":
		return Worktree{}, badBase(req.Base, w.Repo)
	}

	w.Base, err = landingBranch(ctx, runner, w.BaseRef)
	if err != nil {
		return Worktree{}, gitcmd.Explain(err, "list the remotes of "+w.Repo)
	}
	w.Path = filepath.Join(req.Root, strings.TrimSuffix(filepath.Base(w.MainRepo), ".git"), req.ID)
	w.Branch = freeBranch(req.Title, req.ID, taken)
	w.Owned, w.ID, w.Scratch, w.Race = true, req.ID, req.Scratch, req.Race
	return w, nil
}

// InPlace describes a session that runs in the user's own folder. Its diff is
// against the commit that HEAD has now. A folder that git can't read, or a
// machine without git, is no error: inGit is false.
func InPlace(ctx context.Context, dir, scratch string) (w Worktree, inGit bool, err error) {
	if err := RequireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locate(ctx, dir, "HEAD")
	if err != nil && !api.HasCode(err, codeNotARepo) && !api.HasCode(err, gitcmd.CodeGitMissing) {
		return Worktree{}, false, err
	}
	w.Branch, w.BaseRef = strings.TrimPrefix(w.BaseRef, "refs/heads/"), ""
	w.Scratch = scratch
	w.Path, err = filepath.Abs(dir)
	return w, w.Repo != "", err
}

// Describe finds the repository that a worktree would be made of. Branch is what its checkout has.
func Describe(ctx context.Context, dir string) (w Worktree, inGit bool, err error) {
	if err := RequireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locateProject(ctx, dir, "HEAD")
	if api.HasCode(err, codeNotARepo) || api.HasCode(err, gitcmd.CodeGitMissing) {
		return Worktree{}, false, nil
	}
	w.Path, w.Branch, w.BaseRef = w.Repo, strings.TrimPrefix(w.BaseRef, "refs/heads/"), ""
	return w, err == nil, err
}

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

// landingBranch gives the local name of a branch: main for refs/remotes/origin/main.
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

// freeBranch names a branch that clashes with none of those taken, even on a
// file system that ignores case.
func freeBranch(title, id string, taken []string) string {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool {
			return strings.HasPrefix(strings.ToLower(other)+"/", strings.ToLower(name)+"/")
		})
	}
	prefix := "andon/"
	if slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, "andon") }) {
		prefix = "andon-" // git can't have both andon and andon/x
	}
	stem := prefix + strings.TrimPrefix(Slug(title)+"-"+id, "-")
	name := stem
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

func Slug(title string) string {
	const maxLength = 32
	letters := []rune(strings.Join(word().FindAllString(strings.ToLower(title), maxLength), "-"))
	return strings.TrimSuffix(string(letters[:min(len(letters), maxLength)]), "-")
}

// ResolveBase gives the commit that a worktree would start from now.
func ResolveBase(ctx context.Context, req Request) (string, error) {
	planned, err := Plan(ctx, req)
	return planned.BaseCommit, err
}

// PinnedTo makes a planned worktree start from a commit that its base had earlier.
func (w Worktree) PinnedTo(ctx context.Context, commit string) (Worktree, error) {
	found, err := gitcmd.InRepo(w.CommonDir).Resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		err = badBase(commit, w.Repo)
	}
	w.BaseCommit = commit
	return w, err
}
