package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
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
	if err := requireFolder(req.Dir); err != nil {
		return Worktree{}, err
	}
	if strings.HasPrefix(req.Base, "-") || strings.ContainsAny(req.Base, "\x00\n") {
		return Worktree{}, badBase(req.Base, req.Dir)
	}

	w, err := locateProject(ctx, req.Dir, cmp.Or(req.Base, "HEAD"))
	if err != nil {
		return Worktree{}, err
	}
	git := inRepo(w.CommonDir)
	taken, err := git.lines(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--ignore-case",
		"refs/heads/andon*", "refs/heads/andon*/**")
	switch {
	case err != nil:
		return Worktree{}, explain(err, "list the branches of "+w.Repo)
	case w.BaseCommit == "" && cmp.Or(req.Base, "HEAD") == "HEAD":
		return Worktree{}, api.Invalid(codeNoCommits, "can't make a worktree in %s: the repository has no commits", w.Repo).
			WithHint("commit something first, or " + withoutWorktree)
	case w.BaseCommit == "":
		return Worktree{}, badBase(req.Base, w.Repo)
	}

	w.Base, err = landingBranch(ctx, git, w.BaseRef)
	if err != nil {
		return Worktree{}, explain(err, "list the remotes of "+w.Repo)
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
	if err := requireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locate(ctx, dir, "HEAD")
	if err != nil && !api.HasCode(err, codeNotARepo) && !api.HasCode(err, codeGitMissing) {
		return Worktree{}, false, err
	}
	w.Branch, w.BaseRef = strings.TrimPrefix(w.BaseRef, "refs/heads/"), ""
	w.Scratch = scratch
	w.Path, err = filepath.Abs(dir)
	return w, w.Repo != "", err
}

// Describe finds the repository that a worktree would be made of. Branch is what its checkout has.
func Describe(ctx context.Context, dir string) (w Worktree, inGit bool, err error) {
	if err := requireFolder(dir); err != nil {
		return Worktree{}, false, err
	}
	w, err = locateProject(ctx, dir, "HEAD")
	if api.HasCode(err, codeNotARepo) || api.HasCode(err, codeGitMissing) {
		return Worktree{}, false, nil
	}
	w.Path, w.Branch, w.BaseRef = w.Repo, strings.TrimPrefix(w.BaseRef, "refs/heads/"), ""
	return w, err == nil, err
}

func requireFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return api.Invalid(codeNoSuchFolder, "there is no folder at %s", dir).WithHint("check the path")
	}
	return nil
}

func badBase(base, repo string) error {
	return api.Invalid(codeBadBase, "%q is not a branch, tag or commit in %s", base, repo).
		WithHint("see `git branch --all` for the names; a remote's branch is written as origin/NAME")
}

// locateProject is locate for any folder of a project, also one that is in no checkout,
// such as the folder that holds a bare repository and its worktrees.
func locateProject(ctx context.Context, dir, base string) (Worktree, error) {
	gitDir := filepath.Join(dir, bareFolder)
	if !isRepoOrRegistration(gitDir) {
		w, err := locate(ctx, dir, base)
		if !api.HasCode(err, codeNotARepo) {
			return w, err
		}
		gitDir, _ = inDir(dir).text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
		if !isRepoOrRegistration(gitDir) {
			return w, err
		}
	}
	commonDir, err := filepath.EvalSymlinks(gitDir)
	if err != nil {
		return Worktree{}, err
	}
	if w, err := locate(ctx, mainCheckout(ctx, commonDir), base); err == nil && w.CommonDir == commonDir {
		return w, nil
	}
	if primary := primaryWorktree(commonDir); primary != "" {
		return locate(ctx, primary, base)
	}
	w := Worktree{Repo: projectFolder(commonDir), MainRepo: projectFolder(commonDir), GitDir: commonDir, CommonDir: commonDir}
	names, err := inRepo(commonDir).lines(ctx, "rev-parse", base+"^{commit}", "--symbolic-full-name", base, "--")
	if err == nil {
		w.setBase(base, names)
	}
	return w, ctx.Err()
}

// locate finds the checkout around dir, and base in it, with one process.
// BaseCommit is empty if base names no commit.
func locate(ctx context.Context, dir, base string) (Worktree, error) {
	out, err := inDir(dir).lines(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", base+"^{commit}", "--symbolic-full-name", base, "--")
	refusal, refused := errors.AsType[*failure](err)
	if err != nil && !refused {
		return Worktree{}, err
	}
	// git prints the three folders before it looks at base.
	if len(out) < 3 || !filepath.IsAbs(out[1]) || !filepath.IsAbs(out[2]) {
		return Worktree{}, notARepo(dir, refusal)
	}
	w := Worktree{Repo: out[0], MainRepo: out[0], GitDir: out[1], CommonDir: out[2], Subdir: subdirOf(out[0], dir)}
	if w.GitDir != w.CommonDir {
		w.MainRepo = mainCheckout(ctx, w.CommonDir)
	}
	if !refused {
		w.setBase(base, out[3:])
	}
	return w, nil
}

// setBase takes what rev-parse printed for base: its commit, and then its full name.
func (w *Worktree) setBase(base string, names []string) {
	if len(names) < 2 || !isObjectID(names[0]) || strings.Contains(base, "..") {
		return
	}
	w.BaseCommit = names[0]
	if strings.HasPrefix(names[1], "refs/heads/") || strings.HasPrefix(names[1], "refs/remotes/") {
		w.BaseRef = names[1]
	}
}

// mainCheckout returns the folder that users know a repository by. A submodule's git folder is kept apart, and names it.
func mainCheckout(ctx context.Context, commonDir string) string {
	folder := projectFolder(commonDir)
	if folder != commonDir {
		return folder
	}
	if top, _ := inRepo(commonDir).text(ctx, "config", "--local", "core.worktree"); top != "" { // It fails if there is none.
		return absoluteFrom(commonDir, top)
	}
	return folder
}

// subdirOf returns dir relative to the top of its checkout, or "" for the top itself.
func subdirOf(top, dir string) string {
	resolved, _ := filepath.EvalSymlinks(dir) // git has just run there.
	subdir, err := filepath.Rel(top, resolved)
	if err != nil || subdir == "." || !filepath.IsLocal(subdir) {
		return ""
	}
	return subdir
}

func notARepo(dir string, refusal *failure) error {
	switch {
	case refusal == nil:
		return api.Invalid(codeNotARepo, "can't make out where the repository of %q is", dir).
			WithHint("Andon needs git 2.38 or newer, and a path with no line break in it")
	case strings.Contains(refusal.stderr, "not a git repository"):
		return api.Invalid(codeNotARepo, "%s is not a git repository", dir).
			WithHint("run `git init` and commit something, or " + withoutWorktree)
	default:
		return api.Invalid(codeNotARepo, "%s is not a checkout that git can use: %v", dir, refusal).
			WithHint("choose a folder where `git status` works, or " + withoutWorktree)
	}
}

// landingBranch gives the local name of a branch: main for refs/remotes/origin/main.
func landingBranch(ctx context.Context, git runner, ref string) (string, error) {
	tracking, isRemote := strings.CutPrefix(ref, "refs/remotes/")
	if !isRemote {
		return strings.TrimPrefix(ref, "refs/heads/"), nil
	}
	_, branch, _ := strings.Cut(tracking, "/")
	if !strings.Contains(branch, "/") {
		return branch, nil
	}
	// The second slash may be part of the remote's name.
	remotes, err := git.lines(ctx, "remote")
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
	stem := prefix + strings.TrimPrefix(slug(title)+"-"+id, "-")
	name := stem
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

func slug(title string) string {
	const maxLength = 32
	letters := []rune(strings.Join(word().FindAllString(strings.ToLower(title), maxLength), "-"))
	return strings.TrimSuffix(string(letters[:min(len(letters), maxLength)]), "-")
}

var objectIDPattern = lazyregexp.New(`^[0-9a-f]{40,64}$`)

// isObjectID reports whether text has the form of a full SHA-1 or SHA-256 object id.
func isObjectID(text string) bool { return objectIDPattern().MatchString(text) }
