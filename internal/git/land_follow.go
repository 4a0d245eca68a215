package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// follower is a checkout of the base: the user's main one, or any linked worktree.
type follower struct {
	top, gitDir string

	changing []string // the paths that a candidate changes in it
	pristine []string // those of them that git takes for the user's edits; see pristineFiles
}

// follower finds the checkout of the base, if there is one to update, and refuses unless it can safely follow.
func (l Landing) follower(ctx context.Context, c Candidate) (*follower, error) {
	var listing []string
	err := changeRegistry(ctx, l.CommonDir, func(git runner) (err error) {
		listing, err = git.records(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	if err != nil {
		return nil, err
	}
	var found []follower
	var current follower
	for i, line := range listing {
		switch key, value, _ := strings.Cut(line, " "); {
		case i == 0:
			current = follower{top: l.MainRepo, gitDir: l.CommonDir} // Where the git folder is kept apart, git lists that.
		case key == "worktree":
			current = follower{top: value, gitDir: gitDirOf(value)}
		case key == "branch" && value == l.intoRef():
			found = append(found, current)
		case key == "detached" && current.willReturnTo(l.Request.Into):
			return nil, refuse(api.LandDirtyBase, nil, "%s is being rebased or bisected in %s. Finish or abort that first.", l.Request.Into, current.top)
		case key == "prunable": // Its folder was deleted.
			found = slices.DeleteFunc(found, func(f follower) bool { return f.top == current.top })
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

func (f follower) willReturnTo(branch string) bool {
	return f.gitDir != "" && slices.ContainsFunc([]string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}, func(file string) bool {
		return strings.TrimPrefix(readLine(filepath.Join(f.gitDir, file)), "refs/heads/") == branch
	})
}

// requireClear refuses if the candidate changes a path where the user has anything of their own.
// Otherwise it notes the paths that will change.
func (f *follower) requireClear(ctx context.Context, c Candidate, scratch string) error {
	if f.gitDir == "" || !exists(filepath.Join(f.top, ".git")) {
		return refuse(api.LandDirtyBase, nil, "The base is checked out in %s, which can't be reached. Put it back, or remove that worktree.", f.top)
	}
	v, err := newView(f.top, f.gitDir, scratch)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	st, err := v.status(ctx, "--untracked-files=no", "--no-renames")
	if err != nil {
		return err
	}
	changes, err := v.git.records(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", c.Old, c.Commit)
	if err != nil {
		return err
	}
	unlike, err := v.mirror().records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", c.Commit)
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

	blocking := occupants(f.top, change)
	for _, file := range st.files {
		if change[file.Path] != "" || isUnmerged(file) {
			blocking = append(blocking, file.Path)
		}
	}
	blocking = slices.Compact(slices.Sorted(slices.Values(blocking)))
	if operation := operationIn(ctx, f.gitDir); operation != "" {
		return refuse(api.LandDirtyBase, blocking, "%s has a half-done %s. Finish or abort it first.", f.top, operation)
	}
	if len(blocking) > 0 {
		return refuse(api.LandDirtyBase, blocking, "Your own changes in %s are in the way. Commit or move them, then land again.", f.top)
	}
	f.changing = slices.Sorted(maps.Keys(change))
	f.pristine = slices.DeleteFunc(st.pristine, func(name string) bool { return change[name] == "" })
	return nil
}

// occupants lists what is on disk where files are to be added. git would not
// spare those that are ignored. change has each path's letter: A, D, M or T.
func occupants(top string, change map[string]string) (names []string) {
	leaving := map[string]string{} // by folded name, since the file system may ignore case
	for name, letter := range change {
		if letter == "D" {
			leaving[strings.ToLower(name)] = name
		}
	}
	note := func(name string) {
		twin := leaving[strings.ToLower(name)]
		if change[name] != "D" && (twin == "" || !sameFile(filepath.Join(top, twin), filepath.Join(top, name))) {
			names = append(names, name)
		}
	}
	for name, letter := range change {
		if letter != "A" && letter != "T" {
			continue
		}
		if file := fileOnTheWayTo(top, name); file == "" {
			// Not os.DirFS: it rejects names that are not UTF-8, which git allows.
			root := filepath.Join(top, name)
			_ = filepath.WalkDir(root, func(below string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist) {
					note(name + strings.TrimPrefix(below, root))
				}
				return nil
			})
		} else if letter == "A" {
			note(file)
		}
	}
	return names
}

// fileOnTheWayTo gives name, or the folder above it, if something other than a folder is there.
func fileOnTheWayTo(top, name string) string {
	if name == "." {
		return ""
	}
	if above := fileOnTheWayTo(top, path.Dir(name)); above != "" {
		return above
	}
	if info, err := os.Lstat(filepath.Join(top, name)); err == nil && !info.IsDir() {
		return name
	}
	return ""
}

// followAlias is one process, so that it can outlive us whole. read-tree checks
// again that it overwrites no change, and leaves all other paths as they are.
const followAlias = `alias.andon-follow=!f() { git update-index -q --refresh >&2; git read-tree -m -u "$1" "$2" >&2 && echo commit; }; f`

// follow updates the index and the files, and then writes "commit" to orders. If it fails, it puts them back.
func (l Landing) follow(ctx context.Context, f *follower, c Candidate, lock, orders *os.File) error {
	awaitUnlocked(filepath.Join(f.gitDir, "index.lock")) // Editors and prompts take it for a moment all day.
	err := l.backUp(f, c)
	if err == nil {
		err = f.update(ctx, c, lock, orders)
	}
	if err == nil {
		return nil
	}
	if err := l.settleCheckout(ctx); err != nil {
		return err
	}
	if refusal, ok := errors.AsType[*failure](err); ok && !isDiskFull(err) {
		return refuse(api.LandDirtyBase, nil, "git can't update %s, which is unchanged: %s", f.top, refusal.stderr)
	}
	return err
}

func (f *follower) update(ctx context.Context, c Candidate, lock, orders *os.File) error {
	for _, name := range f.pristine { // git would refuse to replace them.
		if err := os.Remove(filepath.Join(f.top, name)); err != nil {
			return err
		}
	}
	// The backup's links have changed the files' ctime.
	return inCheckout(f.top, f.gitDir).withConfig(followAlias, "core.trustctime=false").outliving(lock).
		write(ctx, orders, "andon-follow", c.Old, c.Commit)
}
