package land

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// baseCheckout is a checkout of the base: the user's main one, or any linked worktree.
type baseCheckout struct {
	top, gitDir string

	changing []string // the paths that a candidate changes in it
	pristine []string // those of them that git takes for the user's edits; see pristineFiles
}

// findBaseCheckout finds the checkout of the base, if there is one to update, and refuses unless it can safely follow.
func (l Landing) findBaseCheckout(ctx context.Context, c Candidate) (*baseCheckout, error) {
	var listing []string
	err := git.WithRegistryLock(ctx, l.CommonDir, func(runner gitcmd.Runner) (err error) {
		listing, err = runner.Records(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	if err != nil {
		return nil, err
	}
	var found []baseCheckout
	var current baseCheckout
	for i, line := range listing {
		switch key, value, _ := strings.Cut(line, " "); {
		case i == 0:
			current = baseCheckout{top: l.MainRepo, gitDir: l.CommonDir} // Where the git folder is kept apart, git lists that.
		case key == "worktree":
			current = baseCheckout{top: value, gitDir: layout.GitDirOf(value)}
		case key == "branch" && value == l.intoRef():
			found = append(found, current)
		case key == "detached" && current.willReturnTo(l.Request.Into):
			return nil, refuse(api.LandDirtyBase, nil, "%s is being rebased or bisected in %s. Finish or abort that first.", l.Request.Into, current.top)
		case key == "prunable": // Its folder was deleted.
			found = slices.DeleteFunc(found, func(f baseCheckout) bool { return f.top == current.top })
		}
	}
	switch {
	case len(found) == 0 || c.Old == "":
		return nil, nil
	case len(found) > 1:
		return nil, refuse(api.LandDirtyBase, nil, "%s is checked out in both %s and %s. Switch one to another branch.", l.Request.Into, found[0].top, found[1].top)
	}
	if err := found[0].requireClear(ctx, c, filepath.Join(l.Scratch, "follow")); err != nil || len(found[0].changing) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func (f baseCheckout) willReturnTo(branch string) bool {
	return f.gitDir != "" && slices.ContainsFunc([]string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}, func(file string) bool {
		return strings.TrimPrefix(fsutil.ReadLine(filepath.Join(f.gitDir, file)), "refs/heads/") == branch
	})
}

// requireClear refuses if the candidate changes a path where the user has anything of their own.
// Otherwise it notes the paths that will change.
func (f *baseCheckout) requireClear(ctx context.Context, c Candidate, scratch string) error {
	if f.gitDir == "" || !fsutil.Exists(filepath.Join(f.top, ".git")) {
		return refuse(api.LandDirtyBase, nil, "The base is checked out in %s, which can't be reached. Put it back, or remove that worktree.", f.top)
	}
	v, err := snapshot.New(f.top, f.gitDir, scratch)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	st, err := v.Status(ctx, "--untracked-files=no", "--no-renames")
	if err != nil {
		return err
	}
	changes, err := v.Git.Records(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", c.Old, c.Commit)
	if err != nil {
		return err
	}
	unlike, err := v.WithIndexCopy().Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", c.Commit)
	if err != nil {
		return err
	}
	// A path that is staged just as it will land needs nothing: a power loss can leave them all so.
	slices.Sort(unlike)
	change := map[string]string{}
	for pair := range slices.Chunk(changes, 2) {
		if _, toDo := slices.BinarySearch(unlike, pair[1]); toDo {
			change[pair[1]] = pair[0]
		}
	}

	blocking := fsutil.Occupants(f.top, change)
	for _, file := range st.Files {
		if change[file.Path] != "" || snapshot.IsUnmerged(file) {
			blocking = append(blocking, file.Path)
		}
	}
	blocking = slices.Compact(slices.Sorted(slices.Values(blocking)))
	if operation := gitcmd.OperationIn(ctx, f.gitDir); operation != "" {
		return refuse(api.LandDirtyBase, blocking, "%s has a half-done %s. Finish or abort it first.", f.top, operation)
	}
	if len(blocking) > 0 {
		return refuse(api.LandDirtyBase, blocking, "Your own changes in %s are in the way. Commit or move them, then land again.", f.top)
	}
	f.changing = slices.Sorted(maps.Keys(change))
	f.pristine = slices.DeleteFunc(st.Pristine, func(name string) bool { return change[name] == "" })
	return nil
}

// updateAlias is one process, so that it can outlive us whole. read-tree checks
// again that it overwrites no change, and leaves all other paths as they are.
const updateAlias = `alias.andon-follow=!f() { git update-index -q --refresh >&2; git read-tree -m -u "$1" "$2" >&2 && echo commit; }; f`

// updateBaseCheckout updates the index and the files, and then writes "commit" to orders. If it fails, it puts them back.
func (l Landing) updateBaseCheckout(ctx context.Context, f *baseCheckout, c Candidate, lock, orders *os.File) error {
	fsutil.WaitForUnlock(filepath.Join(f.gitDir, "index.lock")) // Editors and prompts take it for a moment all day.
	err := backUp(l, f, c)
	if err == nil {
		err = f.update(ctx, c, lock, orders)
	}
	if err == nil {
		return nil
	}
	if err := resolveBackup(ctx, l); err != nil {
		return err
	}
	if refusal, ok := errors.AsType[*gitcmd.Error](err); ok && !gitcmd.IsDiskFull(err) {
		return refuse(api.LandDirtyBase, nil, "git can't update %s, which is unchanged: %s", f.top, refusal.Stderr)
	}
	return err
}

func (f *baseCheckout) update(ctx context.Context, c Candidate, lock, orders *os.File) error {
	for _, name := range f.pristine { // git would refuse to replace them.
		if err := os.Remove(filepath.Join(f.top, name)); err != nil {
			return err
		}
	}
	// The backup's links have changed the files' ctime.
	return gitcmd.InCheckout(f.top, f.gitDir).WithConfig(updateAlias, "core.trustctime=false").Detached(lock).
		Write(ctx, orders, "andon-follow", c.Old, c.Commit)
}
