package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// findings is all that exists only in a worktree and its registration.
type findings struct {
	losses []string // for people: the work among it

	// What a commit can hold.
	needsCommit bool
	git         runner
	head        string
	onDisk      bool     // the folder is there
	tree        string   // its files, or else the index
	stagedTree  string   // empty if nothing is staged
	strays      []string // commits that no branch, tag or remote has

	// What it can't, or must not.
	leftovers     []leftover
	stagedSecrets []replacement
}

func (f *findings) lose(format string, args ...any) {
	f.losses = append(f.losses, fmt.Sprintf(format, args...))
}

func (w Worktree) surveyDir() string { return filepath.Join(w.Scratch, "survey") }

// survey starts from a new view, so that no cache can hide work. Its trees are
// written to the repository only if they are to be saved.
func (w Worktree) survey(ctx context.Context, s site, saving bool, dir string) (*findings, error) {
	top := w.Path
	if s.folder != ours {
		top = dir // git needs some folder, though no file in it is read
	}
	v, err := newView(top, s.gitDir, dir)
	if err != nil {
		return nil, err
	}
	if saving {
		v.git = v.git.withConfig(durable...)
	} else if err := v.keepObjectsPrivate(s.commonDir); err != nil {
		return nil, err
	}

	f := &findings{git: v.git, onDisk: s.folder == ours}
	f.head, err = v.git.resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	headTree, err := treeOf(ctx, v.git, f.head)
	if err != nil {
		return nil, err
	}
	f.tree, err = v.stagedTree(ctx)
	if err != nil {
		return nil, err
	}
	if f.tree != headTree {
		f.stagedTree = f.tree
	}

	var st status
	if f.onDisk {
		st, err = v.status(ctx, "--ignored=matching")
		if err != nil {
			return nil, err
		}
		if err := v.writeTree(ctx, st); err != nil {
			return nil, err
		}
		f.tree = v.tree
	}
	landedWork, err := w.landedWork(ctx, v.git)
	if err != nil {
		return nil, err
	}
	landed, err := w.isSafelyOnTarget(ctx, v.git, f.tree, f.head)
	if err != nil {
		return nil, err
	}
	landed = landed && !slices.ContainsFunc(st.files, isStagedApart)
	if !landed {
		f.noteChanges(st)
	}
	if err := f.findStrays(ctx, s.gitDir, landedWork); err != nil {
		return nil, err
	}
	f.needsCommit = !landed && (f.tree != headTree || f.stagedTree != "") || len(f.strays) > 0

	if f.onDisk {
		if err := f.findLeftovers(ctx, v, st); err != nil {
			return nil, err
		}
	}
	if err := f.keepExactBytes(ctx, v, st, saving); err != nil {
		return nil, err
	}
	return f, f.findSubmoduleRepos(ctx, w, s.gitDir)
}

// isStagedApart reports whether the index has a version of a file that is neither HEAD's nor the one on disk.
func isStagedApart(file api.FileStatus) bool {
	return file.Index != " " && file.Index != "?" && file.Worktree != " "
}

func (f *findings) noteChanges(st status) {
	var paths []string
	for _, file := range st.files {
		if !strings.HasSuffix(file.Path, "/") { // a nested repository is named as one
			paths = append(paths, file.Path)
		}
	}
	if len(paths) > 0 {
		f.lose("uncommitted changes to %s", someOf(paths))
	} else if f.stagedTree != "" {
		f.lose("staged changes")
	}
}

// heldByOperations are the files in which those operations keep commits.
var heldByOperations = []string{
	"rebase-merge/orig-head", "rebase-merge/autostash", "rebase-apply/orig-head", "rebase-apply/autostash",
	"MERGE_HEAD",
}

var leftDetachedHead = lazyregexp.New(`^checkout: moving from ([0-9a-f]{40,64}) to `)

// findStrays finds the commits that only the registration remembers. Of its reflog
// we take the detached HEADs that were left behind, but not what an amend, a
// rebase or a reset replaced on purpose.
func (f *findings) findStrays(ctx context.Context, gitDir string, landed []string) error {
	if operation := operationIn(ctx, gitDir); operation != "" {
		f.lose("a half-done %s", operation)
	}

	tips, err := f.git.lines(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/bisect", "refs/rewritten")
	if err != nil {
		return err
	}
	for _, file := range heldByOperations {
		tips = append(tips, strings.Fields(readLine(filepath.Join(gitDir, file)))...)
	}
	tips = append(tips, "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD")
	reasons := strings.Split(readLine(filepath.Join(gitDir, "logs", "HEAD")), "\t")
	if f.head != "" { // git can't show the reflog of a branch with no commit
		tips = append(tips, f.head)
		reasons, err = f.git.lines(ctx, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
		if err != nil {
			return err
		}
	}
	for _, reason := range reasons {
		if match := leftDetachedHead().FindStringSubmatch(reason); match != nil {
			tips = append(tips, match[1])
		}
	}

	lost, err := f.git.withStdin(tips, "\n").lines(ctx,
		append([]string{"rev-list", "--parents", "--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes"}, landed...)...)
	if err != nil || len(lost) == 0 {
		return err
	}
	var names []string
	isParent := map[string]bool{}
	for _, line := range lost {
		commits := strings.Fields(line)
		f.strays, names = append(f.strays, commits[0]), append(names, commits[0][:12])
		for _, parent := range commits[1:] {
			isParent[parent] = true
		}
	}
	f.strays = slices.DeleteFunc(f.strays, func(commit string) bool { return isParent[commit] })
	f.lose("commits that are on no branch: %s", someOf(names))
	return nil
}
