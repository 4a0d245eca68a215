package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/lib/disk"
)

// treeEditor adds changes to commits and takes them out again, in memory. It runs git in an
// empty folder, so none of the user's merge drivers run. The same edit always makes the same commit.
type treeEditor struct {
	git       runner
	dir       string // made on first use
	removeDir func()
}

// conflictSide is the side that wins where two changes conflict.
type conflictSide int

const (
	keepOurs conflictSide = iota
	keepTheirs
)

// resolvingDrivers resolve each conflicting hunk. merge-file refuses a binary file, which is then taken whole.
var resolvingDrivers = map[conflictSide]string{
	keepOurs:   "git merge-file --quiet --ours %A %O %B || true",
	keepTheirs: "git merge-file --quiet --theirs %A %O %B || cp %B %A",
}

// fixedDate is later than any real commit, since git's walks expect a commit to be newer than its parents.
const fixedDate = "@4102444799 +0000"

func (e *treeEditor) open() (runner, error) {
	if e.dir == "" {
		dir, remove, err := disk.TempDir()
		if err != nil {
			return runner{}, err
		}
		e.dir, e.removeDir = dir, remove
		if err := os.WriteFile(filepath.Join(dir, ".gitattributes"), []byte("* merge=andon-resolve\n"), 0o600); err != nil {
			return runner{}, err
		}
	}
	git := e.git.withEnv("GIT_WORK_TREE="+e.dir, "GIT_AUTHOR_DATE="+fixedDate, "GIT_COMMITTER_DATE="+fixedDate).
		withIndex(filepath.Join(e.dir, "index")).withConfig("core.attributesFile="+os.DevNull, "core.sparseCheckout=false")
	git = git.withDir(e.dir)
	return git, nil
}

func (e *treeEditor) Close() {
	if e.dir != "" {
		e.removeDir()
		e.dir = ""
	}
}

// apply returns a commit on top of onto that also has the change, or onto itself if that has it already.
func (e *treeEditor) apply(ctx context.Context, onto string, change comparison, side conflictSide) (string, error) {
	git, err := e.open()
	if err != nil {
		return "", err
	}
	ours, theirs, err := siblings(ctx, git, change.from, onto, change.to)
	if err != nil {
		return "", err
	}
	tree, err := mergeResolving(ctx, git, ours, theirs, side)
	if err != nil {
		return "", err
	}
	if same, err := sameFiles(ctx, git, onto, tree); err != nil || same {
		return onto, err
	}
	return commitTree(ctx, git, tree, "Start of a session's work", onto)
}

// join merges two commits. The newer one wins a conflict.
func (e *treeEditor) join(ctx context.Context, older, newer string) (string, error) {
	git, err := e.open()
	if err != nil {
		return "", err
	}
	tree, err := mergeResolving(ctx, git, older, newer, keepTheirs)
	if err != nil {
		return "", err
	}
	return commitTree(ctx, git, tree, "Start of a session's work", older, newer)
}

// has reports whether a commit's files already have a change, or else conflict with it.
func (e *treeEditor) has(ctx context.Context, commit string, change comparison) (has, conflicts bool, err error) {
	git, err := e.open()
	if err != nil {
		return false, false, err
	}
	tree, paths, err := mergeFrom(ctx, git, change.from, commit, change.to)
	if err != nil || paths != nil {
		return false, paths != nil, err
	}
	has, err = sameFiles(ctx, git, commit, tree)
	return has, false, err
}

// withoutMissing returns tree without the changes since start that target lacks, as a
// commit on top of start. A file that conflicts with the target is as it is in start.
func (e *treeEditor) withoutMissing(ctx context.Context, start, target, tree string) (string, error) {
	git, err := e.open()
	if err != nil {
		return "", err
	}
	merged, conflicts, err := mergeFrom(ctx, git, start, target, tree)
	if err != nil {
		return "", err
	}
	merged, err = commitTree(ctx, git, merged, "Merged")
	if err != nil {
		return "", err
	}
	// Going from the merge back to the target takes out exactly what the target lacks.
	result, unresolved, err := mergeFrom(ctx, git, merged, tree, target)
	if err != nil {
		return "", err
	}
	if conflicts != nil || unresolved != nil {
		// A conflict can involve a rename, so other names than the listed ones may be wrong too.
		result, err = onlyModifications(ctx, git, start, result, slices.Concat(conflicts, unresolved))
		if err != nil {
			return "", err
		}
	}
	if same, err := sameFiles(ctx, git, start, result); err != nil || same {
		return start, err
	}
	return commitTree(ctx, git, result, "Start of a session's work", start)
}

func mergeResolving(ctx context.Context, git runner, ours, theirs string, side conflictSide) (string, error) {
	tree, conflicts, err := mergeCommits(ctx, git, ours, theirs)
	if err != nil || conflicts == nil {
		return tree, err
	}
	tree, conflicts, err = mergeCommits(ctx, git.withConfig("merge.andon-resolve.driver="+resolvingDrivers[side]), ours, theirs)
	if err != nil || conflicts == nil {
		return tree, err
	}
	// What is left is not about lines, such as an edit to a deleted file.
	winner := ours
	if side == keepTheirs {
		winner = theirs
	}
	return takeFiles(ctx, git, tree, winner, func(path, _ string) bool { return isAmong(path, conflicts) })
}

// onlyModifications returns start with those files of tree that both have, apart from the conflicting ones.
func onlyModifications(ctx context.Context, git runner, start, tree string, conflicts []string) (string, error) {
	return takeFiles(ctx, git, start, tree, func(path, letter string) bool { return letter == "M" && !isAmong(path, conflicts) })
}

// isAmong also matches the name that git gives a file to move it out of a folder's way.
func isAmong(path string, conflicts []string) bool {
	moved, _, _ := strings.Cut(path, "~")
	return slices.Contains(conflicts, path) || slices.Contains(conflicts, moved)
}

// takeFiles returns tree with the chosen paths as they are in source. letter is that of git's diff from tree to source.
func takeFiles(ctx context.Context, git runner, tree, source string, choose func(path, letter string) bool) (string, error) {
	entries, err := indexEntriesBetween(ctx, git, tree, source, choose)
	if err != nil {
		return "", err
	}
	if err := git.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if len(entries) > 0 {
		if err := git.withStdin(entries, "\x00").run(ctx, "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	return git.text(ctx, "write-tree")
}

// indexEntriesBetween returns the input for `update-index --index-info` that takes the chosen paths from one tree to another.
func indexEntriesBetween(ctx context.Context, git runner, from, to string, choose func(path, letter string) bool) (entries []string, err error) {
	records, err := git.records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to, "--")
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0]) // :MODE MODE OBJECT OBJECT LETTER
		if len(pair) == 2 && len(fields) == 5 && choose(pair[1], fields[4]) {
			entries = append(entries, fields[1]+" "+fields[3]+"\t"+pair[1])
		}
	}
	return entries, err
}

// withPrivateObjects runs read with a git that adds no object to the repository.
func withPrivateObjects(ctx context.Context, git runner, read func(runner) error) error {
	borrowed, err := git.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	dir, remove, err := disk.TempDir()
	if err != nil {
		return err
	}
	defer remove()
	if err := writeBelow(dir, "info/alternates", []byte(borrowed+"\n")); err != nil {
		return err
	}
	return read(git.withEnv("GIT_OBJECT_DIRECTORY=" + dir).withConfig("core.fsync=none"))
}
