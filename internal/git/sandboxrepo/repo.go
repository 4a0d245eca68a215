package sandboxrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Repo is a checkout that has a private clone in a sandbox. Of the repository's
// refs it changes only the session's branch, and those that it keeps for the clone.
type Repo struct {
	w                 git.Worktree
	git               gitcmd.Runner
	gitDir, commonDir string
	quarantine        string // an object store for what the sandbox sent, which borrows from the repository's
}

// The names of a twin's own refs, beside its branch.
const (
	Head      = "HEAD" // a commit, or Twin.OnBranch
	MergeHead = "MERGE_HEAD"
)

// Open is for dir, which is the worktree or a trial checkout of it.
func Open(w git.Worktree, dir, quarantine string) (Repo, error) {
	s := git.State{GitDir: layout.GitDirOf(dir), CommonDir: w.CommonDir}
	if dir == w.Path || s.GitDir == "" {
		var err error
		_, s, err = w.RequireCheckout()
		if err != nil {
			return Repo{}, err
		}
	}
	runner := gitcmd.InCheckout(dir, s.GitDir).WithEnv("GIT_NO_REPLACE_OBJECTS=1").WithConfig(gitcmd.DurableConfig...)
	t := Repo{w: w, git: runner, gitDir: s.GitDir, commonDir: s.CommonDir, quarantine: quarantine}
	if fsutil.Exists(filepath.Join(t.gitDir, layout.SandboxFile)) {
		return t, nil
	}
	return t, t.setFile(layout.SandboxFile, "has a copy in a sandbox")
}

// Branch is the full name of the session's branch.
func (t Repo) Branch() string { return t.w.BranchRef() }

// OnBranch is the value of Head while it is on that branch.
func (t Repo) OnBranch() string { return "ref: " + t.Branch() }

// keptRefs outlast the session, as its other branches and stashes would without a sandbox.
func (t Repo) keptRefs() string { return t.w.RefPrefix("sandbox") + "/" }

// Refs has object ids by name.
type Refs map[string]string

// Refs gives Head, MergeHead and the branch; and the branches that are the base.
func (t Repo) Refs(ctx context.Context) (own, base Refs, err error) {
	local, names := "refs/heads/"+t.w.Base, []string{t.Branch()}
	if t.w.Base != "" {
		names = strutil.NonEmpty(append(names, local, t.w.BaseRef))
	}
	lines, err := t.git.Lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(HEAD)"}, names...)...)
	if err != nil {
		return nil, nil, err
	}
	own, base = Refs{}, Refs{}
	for _, line := range lines {
		switch fields := strings.Fields(line); {
		case fields[1] == t.Branch():
			own[fields[1]] = fields[0]
			if len(fields) > 2 {
				own[Head] = t.OnBranch()
			}
		case slices.Contains(names, fields[1]): // a pattern also matches what is below it
			base[fields[1]] = fields[0]
		}
	}
	if tip := base[t.w.BaseRef]; tip != "" && base[local] == "" {
		base[local] = tip
	}
	if own[Head] == "" {
		own[Head], err = t.git.Resolve(ctx, Head)
	}
	own[MergeHead], _, _ = strings.Cut(fsutil.ReadLine(filepath.Join(t.gitDir, MergeHead)), "\n")
	maps.DeleteFunc(own, func(_, id string) bool { return id == "" })
	return own, base, err
}

// Move changes one of the own refs to an admitted commit. Only MergeHead can be moved to "".
func (t Repo) Move(ctx context.Context, name, from, to string) error {
	if name == t.Branch() || to == t.OnBranch() {
		if err := t.requireBranchFree(ctx); err != nil {
			return err
		}
	}
	switch {
	case name == MergeHead:
		return t.setFile(MergeHead, to)
	case name == Head && to == t.OnBranch():
		return t.git.Run(ctx, "symbolic-ref", "-m", layout.SandboxReflogReason, Head, t.Branch())
	case name == Head:
		return t.git.Run(ctx, "update-ref", "--no-deref", "-m", layout.SandboxReflogReason, Head, to)
	}
	return t.git.Run(ctx, "update-ref", "--no-deref", "-m", layout.SandboxReflogReason, t.Branch(), to, from)
}

// requireBranchFree is for when our HEAD is detached, and git has let the user check the branch out.
func (t Repo) requireBranchFree(ctx context.Context) error {
	if fsutil.ReadLine(filepath.Join(t.gitDir, Head)) == t.OnBranch() {
		return nil
	}
	holder, err := t.git.Text(ctx, "for-each-ref", "--format=%(worktreepath)", t.Branch())
	if err == nil && holder != "" && !fsutil.SameFile(holder, t.w.Path) {
		return fmt.Errorf("%s is checked out in %s", t.w.Branch, holder)
	}
	return err
}

// SetHalfDone tells landing and removal whether git in the sandbox is in the middle of something.
func (t Repo) SetHalfDone(halfDone bool) error {
	if halfDone {
		return t.setFile(layout.OperationFile, "in the sandbox")
	}
	return t.setFile(layout.OperationFile, "")
}

func (t Repo) setFile(name, line string) error {
	file := filepath.Join(t.gitDir, name)
	if line == "" {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.WriteFile(file+".andon", []byte(line+"\n"), 0o666); err != nil {
		return err
	}
	return os.Rename(file+".andon", file)
}

// Kept gives what Keep has kept.
func (t Repo) Kept(ctx context.Context) (Refs, error) {
	return t.list(ctx, t.keptRefs(), t.keptRefs())
}

// Tags gives the newest tags in HEAD's history, from which builds work out a version.
func (t Repo) Tags(ctx context.Context) (Refs, error) {
	return t.list(ctx, "", "--merged=HEAD", "--sort=-creatordate", "--count=100", "refs/tags")
}

func (t Repo) list(ctx context.Context, prefix string, options ...string) (Refs, error) {
	lines, err := t.git.Lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, options...)...)
	refs := Refs{}
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		refs[strings.TrimPrefix(name, prefix)] = id
	}
	return refs, err
}

// Keep points refs of ours at admitted objects, and deletes those whose id is "". The names must be valid.
func (t Repo) Keep(ctx context.Context, refs Refs) error {
	var deletions, updates []string
	for name, id := range refs {
		if id == "" {
			deletions = append(deletions, "delete "+t.keptRefs()+name)
		} else {
			updates = append(updates, "update "+t.keptRefs()+name+" "+id)
		}
	}
	for _, orders := range [][]string{deletions, updates} { // git can't swap a for a/b in one step
		if len(orders) == 0 {
			continue
		}
		if err := t.git.WithStdin(orders, "\n").Run(ctx, "update-ref", "--create-reflog", "-m", layout.SandboxReflogReason, "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// DropMerged deletes the kept refs, other than tags, that have nothing beyond the tips.
func (t Repo) DropMerged(ctx context.Context, tips []string) error {
	if len(tips) == 0 {
		return nil
	}
	options := []string{t.keptRefs()}
	for _, tip := range tips {
		options = append(options, "--merged="+tip)
	}
	spare, err := t.list(ctx, t.keptRefs(), options...)
	if err != nil {
		return err
	}
	for name := range spare {
		spare[name] = ""
		if strings.HasPrefix(name, "tags/") {
			delete(spare, name)
		}
	}
	return t.Keep(ctx, spare)
}

// IDLength is that of the repository's object ids, in hex.
func (t Repo) IDLength() int { return len(t.w.BaseCommit) }

// IsID reports whether text is a whole object id, and so no option or other way to name an object.
func (t Repo) IsID(text string) bool {
	return len(text) == t.IDLength() && gitcmd.IsObjectID(text)
}
