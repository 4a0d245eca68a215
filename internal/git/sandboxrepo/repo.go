// Package sandboxrepo exchanges commits with a sandbox. It runs on the host, which here means the worker's machine.
// The sandbox has a private clone of the session's worktree. This package packs objects for that clone, and checks the
// objects, refs and index that come back before they enter the user's repository. Package filesync calls it.
//
// Nothing from the sandbox is trusted. Start with [Repo], and then read [Repo.Admit].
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
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Repo is a checkout on the host that has a private clone in a sandbox. The only refs of the repository that it
// changes are the session's branch, and its copies of the clone's other refs.
type Repo struct {
	worktree          git.Worktree
	git               gitcmd.Runner
	gitDir, commonDir string
	quarantine        string // an object store for what the sandbox sent, with the repository's store as an alternate
}

// The session's own refs are these two and its branch.
const (
	Head      = "HEAD" // its value is a commit, or Repo.OnBranch
	MergeHead = "MERGE_HEAD"
)

// Open returns the Repo for dir, which is the worktree or a temporary checkout in which its work is checked, and
// records that dir has a copy in a sandbox. quarantine is the folder for objects that have not been checked yet.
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
	r := Repo{worktree: w, git: runner, gitDir: s.GitDir, commonDir: s.CommonDir, quarantine: quarantine}
	if fsutil.Exists(filepath.Join(r.gitDir, layout.SandboxFile)) {
		return r, nil
	}
	return r, r.setFile(layout.SandboxFile, "has a copy in a sandbox")
}

// Branch returns the full name of the session's branch.
func (r Repo) Branch() string { return r.worktree.BranchRef() }

// OnBranch returns the value that Head has while the session's branch is checked out.
func (r Repo) OnBranch() string { return "ref: " + r.Branch() }

// cloneRefPrefix returns the prefix under which the clone's other refs are kept. They stay after the session is
// removed, just as the branches and stashes of a session without a sandbox do.
func (r Repo) cloneRefPrefix() string { return r.worktree.RefPrefix("sandbox") + "/" }

// Refs maps ref names to object ids.
type Refs map[string]string

// Refs returns the session's own refs, which are Head, MergeHead and its branch, and the refs of its base.
func (r Repo) Refs(ctx context.Context) (own, base Refs, err error) {
	local := "refs/heads/" + r.worktree.Base
	names := []string{r.Branch()}
	if r.worktree.Base != "" {
		names = strutil.NonEmpty(append(names, local, r.worktree.BaseRef))
	}
	lines, err := r.git.Lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(HEAD)"}, names...)...)
	if err != nil {
		return nil, nil, err
	}
	own = Refs{}
	base = Refs{}
	for _, line := range lines {
		switch fields := strings.Fields(line); {
		case fields[1] == r.Branch():
			own[fields[1]] = fields[0]
			if len(fields) > 2 {
				own[Head] = r.OnBranch()
			}
		case slices.Contains(names, fields[1]): // A pattern also matches the refs below it, which are skipped.
			base[fields[1]] = fields[0]
		}
	}
	if tip := base[r.worktree.BaseRef]; tip != "" && base[local] == "" {
		base[local] = tip
	}
	if own[Head] == "" {
		own[Head], err = r.git.Resolve(ctx, Head)
	}
	own[MergeHead], _, _ = strings.Cut(fsutil.ReadLine(filepath.Join(r.gitDir, MergeHead)), "\n")
	maps.DeleteFunc(own, func(_, id string) bool { return id == "" })
	return own, base, err
}

// Move changes one of the session's own refs to a commit that Admit has accepted. Only MergeHead can be moved to "".
func (r Repo) Move(ctx context.Context, name, from, to string) error {
	if name == r.Branch() || to == r.OnBranch() {
		if err := r.requireBranchFree(ctx); err != nil {
			return err
		}
	}
	switch {
	case name == MergeHead:
		return r.setFile(MergeHead, to)
	case name == Head && to == r.OnBranch():
		return r.git.Run(ctx, "symbolic-ref", "-m", layout.SandboxReflogReason, Head, r.Branch())
	case name == Head:
		return r.git.Run(ctx, "update-ref", "--no-deref", "-m", layout.SandboxReflogReason, Head, to)
	}
	return r.git.Run(ctx, "update-ref", "--no-deref", "-m", layout.SandboxReflogReason, r.Branch(), to, from)
}

// requireBranchFree returns an error if the session's branch is checked out somewhere else. Git allows that while
// the worktree's HEAD is detached.
func (r Repo) requireBranchFree(ctx context.Context) error {
	if fsutil.ReadLine(filepath.Join(r.gitDir, Head)) == r.OnBranch() {
		return nil
	}
	checkout, err := r.git.Text(ctx, "for-each-ref", "--format=%(worktreepath)", r.Branch())
	if err == nil && checkout != "" && !fsutil.SameFile(checkout, r.worktree.Path) {
		return fmt.Errorf("%s is checked out in %s", r.worktree.Branch, checkout)
	}
	return err
}

// SetHalfDone records whether git in the sandbox is in the middle of an operation. Landing and removal read this
// record.
func (r Repo) SetHalfDone(halfDone bool) error {
	if halfDone {
		return r.setFile(layout.OperationFile, "in the sandbox")
	}
	return r.setFile(layout.OperationFile, "")
}

// setFile atomically writes a one-line file in the registration, or deletes the file if line is "".
func (r Repo) setFile(name, line string) error {
	file := filepath.Join(r.gitDir, name)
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

// SavedCloneRefs returns the refs of the clone that were saved in the repository.
func (r Repo) SavedCloneRefs(ctx context.Context) (Refs, error) {
	return r.list(ctx, r.cloneRefPrefix(), r.cloneRefPrefix())
}

const maxTags = 100

// Tags returns the newest tags in HEAD's history. Builds often derive a version from them.
func (r Repo) Tags(ctx context.Context) (Refs, error) {
	return r.list(ctx, "", "--merged=HEAD", "--sort=-creatordate", "--count="+strconv.Itoa(maxTags), "refs/tags")
}

func (r Repo) list(ctx context.Context, prefix string, options ...string) (Refs, error) {
	lines, err := r.git.Lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, options...)...)
	refs := Refs{}
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		refs[strings.TrimPrefix(name, prefix)] = id
	}
	return refs, err
}

// SaveCloneRefs stores refs of the clone, whose objects Admit must have accepted. It deletes those whose id is "". The names
// must be valid ref names.
func (r Repo) SaveCloneRefs(ctx context.Context, refs Refs) error {
	var deletions, updates []string
	for name, id := range refs {
		if id == "" {
			deletions = append(deletions, "delete "+r.cloneRefPrefix()+name)
		} else {
			updates = append(updates, "update "+r.cloneRefPrefix()+name+" "+id)
		}
	}
	// Git can't replace the ref a with a/b in one transaction.
	for _, commands := range [][]string{deletions, updates} {
		if len(commands) == 0 {
			continue
		}
		if err := r.git.WithStdin(commands, "\n").Run(ctx, "update-ref", "--create-reflog", "-m", layout.SandboxReflogReason, "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// DropMerged deletes the saved refs of the clone, other than tags, that are merged into the tips.
func (r Repo) DropMerged(ctx context.Context, tips []string) error {
	if len(tips) == 0 {
		return nil
	}
	options := []string{r.cloneRefPrefix()}
	for _, tip := range tips {
		options = append(options, "--merged="+tip)
	}
	merged, err := r.list(ctx, r.cloneRefPrefix(), options...)
	if err != nil {
		return err
	}
	for name := range merged {
		merged[name] = ""
		if strings.HasPrefix(name, "tags/") {
			delete(merged, name)
		}
	}
	return r.SaveCloneRefs(ctx, merged)
}

// IDLength returns the number of hex digits in the repository's object ids.
func (r Repo) IDLength() int { return len(r.worktree.BaseCommit) }

// IsID reports whether text is a full object id, and so can't be an option or another kind of revision.
func (r Repo) IsID(text string) bool {
	return len(text) == r.IDLength() && gitcmd.IsObjectID(text)
}
