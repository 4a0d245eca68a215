package remove

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// findings lists everything that exists only in a worktree and its registration.
type findings struct {
	losses []string // descriptions, for the user, of the work that a removal would lose

	// These describe what a commit can hold.
	needsCommit     bool
	git             gitcmd.Runner
	head            string
	onDisk          bool     // the worktree's folder exists
	tree            string   // the files in the folder, or the index if the folder is gone
	stagedTree      string   // empty if nothing is staged
	danglingCommits []string // commits that no branch, tag or remote has

	// These are what a commit can't or must not hold.
	leftovers     []leftover
	stagedSecrets []gitcmd.Change
}

func (f *findings) addLoss(format string, args ...any) {
	f.losses = append(f.losses, fmt.Sprintf(format, args...))
}

func surveyDir(w git.Worktree) string { return filepath.Join(w.Scratch, "survey") }

// survey finds what a removal would lose. It uses a new view in dir, so that no cache can hide work. Trees are
// written to the repository only if saving is true.
func survey(ctx context.Context, w git.Worktree, s git.State, saving bool, dir string) (*findings, error) {
	top := w.Path
	if s.Folder != git.FolderOwned {
		top = dir // Git needs some folder, although it reads no file in it.
	}
	v, err := snapshot.New(top, s.GitDir, dir)
	if err != nil {
		return nil, err
	}
	if saving {
		v.Git = v.Git.WithConfig(gitcmd.DurableConfig...)
	} else if err := v.KeepObjectsPrivate(s.CommonDir); err != nil {
		return nil, err
	}

	f := &findings{git: v.Git, onDisk: s.Folder == git.FolderOwned}
	f.head, err = v.Git.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	headTree, err := gitcmd.TreeOf(ctx, v.Git, f.head)
	if err != nil {
		return nil, err
	}
	f.tree, err = v.StagedTree(ctx)
	if err != nil {
		return nil, err
	}
	if f.tree != headTree {
		f.stagedTree = f.tree
	}

	var st snapshot.Status
	if f.onDisk {
		st, err = v.Status(ctx, "--ignored=matching")
		if err != nil {
			return nil, err
		}
		if err := v.WriteTree(ctx, st); err != nil {
			return nil, err
		}
		f.tree = v.Tree
	}
	landedWork, err := work.LandedWork(ctx, w, v.Git)
	if err != nil {
		return nil, err
	}
	landed, err := work.IsSafelyOnTarget(ctx, w, v.Git, f.tree, f.head)
	if err != nil {
		return nil, err
	}
	landed = landed && !slices.ContainsFunc(st.Files, snapshot.HasStagedOnlyVersion)
	if !landed {
		f.noteChanges(st)
	}
	if err := f.findDanglingCommits(ctx, s.GitDir, landedWork); err != nil {
		return nil, err
	}
	f.needsCommit = !landed && (f.tree != headTree || f.stagedTree != "") || len(f.danglingCommits) > 0

	if f.onDisk {
		if err := f.findLeftovers(ctx, v, st); err != nil {
			return nil, err
		}
	}
	if err := f.keepExactBytes(ctx, v, st, saving); err != nil {
		return nil, err
	}
	return f, f.findSubmoduleRepos(ctx, w, s.GitDir)
}

// noteChanges adds the uncommitted changes to the losses.
func (f *findings) noteChanges(st snapshot.Status) {
	var paths []string
	for _, file := range st.Files {
		if !strings.HasSuffix(file.Path, "/") { // findLeftovers reports nested repositories.
			paths = append(paths, file.Path)
		}
	}
	if len(paths) > 0 {
		f.addLoss("uncommitted changes to %s", strutil.Abbreviate(paths))
	} else if f.stagedTree != "" {
		f.addLoss("staged changes")
	}
}

// heldByOperations are the files in which half-done operations refer to commits.
var heldByOperations = []string{
	"rebase-merge/orig-head", "rebase-merge/autostash", "rebase-apply/orig-head", "rebase-apply/autostash",
	"MERGE_HEAD",
}

var leftDetachedHead = lazyregexp.New(`^checkout: moving from ([0-9a-f]{40,64}) to `)

// findDanglingCommits finds the commits that only the registration refers to. From its reflog it takes the detached
// HEADs that were left behind, but not the commits that an amend, a rebase or a reset replaced on purpose.
func (f *findings) findDanglingCommits(ctx context.Context, gitDir string, landed []string) error {
	if operation := gitcmd.OperationIn(ctx, gitDir); operation != "" {
		f.addLoss("a half-done %s", operation)
	}

	tips, err := f.git.Lines(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/bisect", "refs/rewritten")
	if err != nil {
		return err
	}
	for _, file := range heldByOperations {
		tips = append(tips, strings.Fields(fsutil.ReadLine(filepath.Join(gitDir, file)))...)
	}
	tips = append(tips, "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD")
	reasons := strings.Split(fsutil.ReadLine(filepath.Join(gitDir, "logs", "HEAD")), "\t")
	if f.head != "" { // Git can't show the reflog of a branch with no commit.
		tips = append(tips, f.head)
		reasons, err = f.git.Lines(ctx, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
		if err != nil {
			return err
		}
	}
	for _, reason := range reasons {
		if match := leftDetachedHead().FindStringSubmatch(reason); match != nil {
			tips = append(tips, match[1])
		}
	}

	lost, err := f.git.WithStdin(tips, "\n").Lines(ctx,
		append([]string{"rev-list", "--parents", "--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes"}, landed...)...)
	if err != nil || len(lost) == 0 {
		return err
	}
	var names []string
	isParent := map[string]bool{}
	for _, line := range lost {
		commits := strings.Fields(line)
		f.danglingCommits = append(f.danglingCommits, commits[0])
		names = append(names, commits[0][:12])
		for _, parent := range commits[1:] {
			isParent[parent] = true
		}
	}
	f.danglingCommits = slices.DeleteFunc(f.danglingCommits, func(commit string) bool { return isParent[commit] })
	f.addLoss("commits that are on no branch: %s", strutil.Abbreviate(names))
	return nil
}
