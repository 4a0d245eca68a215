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
	"github.com/andon/andon/internal/git/internal/strutil"
)

// baseCheckout is a checkout of the branch that is landed on: the user's main one, or any linked worktree.
type baseCheckout struct {
	top, gitDir string

	changing []string // the paths that the candidate changes
	pristine []string // the changing paths that git wrongly reports as modified; see snapshot.Status
}

// findBaseCheckout returns the checkout of the base, or nil if no checkout needs an update. It refuses if the
// update would not be safe.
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
			// For a repository whose git folder lies elsewhere, git lists that folder in place of the checkout.
			current = baseCheckout{top: l.MainRepo, gitDir: l.CommonDir}
		case key == "worktree":
			current = baseCheckout{top: value, gitDir: layout.GitDirOf(value)}
		case key == "branch" && value == l.targetRef():
			found = append(found, current)
		case key == "detached" && current.willReturnTo(l.Request.Into):
			return nil, refuse(api.LandDirtyBase, nil, "%s is being rebased or bisected in %s. Finish or abort that first.", l.Request.Into, current.top)
		case key == "prunable": // The worktree's folder was deleted.
			found = slices.DeleteFunc(found, func(b baseCheckout) bool { return b.top == current.top })
		}
	}
	switch {
	case len(found) == 0 || c.Old == "":
		return nil, nil
	case len(found) > 1:
		return nil, refuse(api.LandDirtyBase, nil, "%s is checked out in both %s and %s. Switch one to another branch.", l.Request.Into, found[0].top, found[1].top)
	}
	checkout := &found[0]
	if err := checkout.requireNothingInTheWay(ctx, c, filepath.Join(l.Scratch, "follow")); err != nil {
		return nil, err
	}
	if len(checkout.changing) == 0 {
		return nil, nil
	}
	return checkout, nil
}

// willReturnTo reports whether the checkout is detached for a rebase or a bisect that started on the branch.
func (b baseCheckout) willReturnTo(branch string) bool {
	files := []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}
	return b.gitDir != "" && slices.ContainsFunc(files, func(file string) bool {
		return strings.TrimPrefix(fsutil.ReadLine(filepath.Join(b.gitDir, file)), "refs/heads/") == branch
	})
}

// requireNothingInTheWay refuses if the candidate changes a path at which the user has a change or a file of their own.
// Otherwise it records the paths that will change.
func (b *baseCheckout) requireNothingInTheWay(ctx context.Context, c Candidate, scratch string) error {
	if b.gitDir == "" || !fsutil.Exists(filepath.Join(b.top, ".git")) {
		return refuse(api.LandDirtyBase, nil, "The base is checked out in %s, which can't be reached. Put it back, or remove that worktree.", b.top)
	}
	v, err := snapshot.New(b.top, b.gitDir, scratch)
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
	// A path that is already staged as it will land needs no update. A power loss can leave every path in that
	// state.
	slices.Sort(unlike)
	change := map[string]string{}
	for pair := range slices.Chunk(changes, 2) {
		if _, toDo := slices.BinarySearch(unlike, pair[1]); toDo {
			change[pair[1]] = pair[0]
		}
	}

	blocking := fsutil.Occupants(b.top, change)
	for _, file := range st.Files {
		if change[file.Path] != "" || snapshot.IsUnmerged(file) {
			blocking = append(blocking, file.Path)
		}
	}
	blocking = strutil.SortedUnique(blocking)
	if operation := gitcmd.OperationIn(ctx, b.gitDir); operation != "" {
		return refuse(api.LandDirtyBase, blocking, "%s has a half-done %s. Finish or abort it first.", b.top, operation)
	}
	if len(blocking) > 0 {
		return refuse(api.LandDirtyBase, blocking, "Your own changes in %s are in the way. Commit or move them, then land again.", b.top)
	}
	b.changing = slices.Sorted(maps.Keys(change))
	b.pristine = slices.DeleteFunc(st.Pristine, func(name string) bool { return change[name] == "" })
	return nil
}

// updateAlias updates the checkout and then prints "commit". It is a single git alias, so that all of it finishes
// even if the worker is killed. read-tree checks again that it overwrites no change, and leaves all other paths as
// they are.
const updateAlias = `alias.andon-follow=!f() { git update-index -q --refresh >&2; git read-tree -m -u "$1" "$2" >&2 && echo commit; }; f`

// updateBaseCheckout updates the checkout's index and files, and then writes "commit" to the ref transaction. If
// that fails, it puts the files back.
func (l Landing) updateBaseCheckout(ctx context.Context, b *baseCheckout, c Candidate, lock, transaction *os.File) error {
	// Editors and shell prompts often hold this lock for a moment.
	fsutil.WaitForUnlock(filepath.Join(b.gitDir, "index.lock"))
	err := backUp(l, b, c)
	if err == nil {
		err = b.update(ctx, c, lock, transaction)
	}
	if err == nil {
		return nil
	}
	if err := resolveBackup(ctx, l); err != nil {
		return err
	}
	if failure, ok := errors.AsType[*gitcmd.Error](err); ok && !gitcmd.IsDiskFull(err) {
		return refuse(api.LandDirtyBase, nil, "git can't update %s, which is unchanged: %s", b.top, failure.Stderr)
	}
	return err
}

func (b *baseCheckout) update(ctx context.Context, c Candidate, lock, transaction *os.File) error {
	for _, name := range b.pristine { // Git would refuse to replace these files.
		if err := os.Remove(filepath.Join(b.top, name)); err != nil {
			return err
		}
	}
	// The backup's hard links have changed the files' ctime.
	return gitcmd.InCheckout(b.top, b.gitDir).WithConfig(updateAlias, "core.trustctime=false").Detached(lock).
		Write(ctx, transaction, "andon-follow", c.Old, c.Commit)
}
