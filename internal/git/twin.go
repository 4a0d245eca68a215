package git

import (
	"cmp"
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
)

// Twin is a checkout that has a private clone in a sandbox. Of the repository's
// refs it changes only the session's branch, and those that it keeps for the clone.
type Twin struct {
	w                 Worktree
	git               runner
	gitDir, commonDir string
	quarantine        string // an object store for what the sandbox sent, which borrows from the repository's
}

// The names of a twin's own refs, beside its branch.
const (
	Head      = "HEAD" // a commit, or Twin.OnBranch
	MergeHead = "MERGE_HEAD"
)

// operationFile is in the registration while git in the sandbox is in the middle
// of a rebase or the like. Its own files for that hold commands, and stay there.
const operationFile = "andon-operation"

// Twin is for dir, which is the worktree or a trial checkout of it.
func (w Worktree) Twin(dir, quarantine string) (Twin, error) {
	s := site{gitDir: gitDirOf(dir), commonDir: w.CommonDir}
	if dir == w.Path || s.gitDir == "" {
		var err error
		_, s, err = w.checkout()
		if err != nil {
			return Twin{}, err
		}
	}
	git := inCheckout(dir, s.gitDir).withEnv("GIT_NO_REPLACE_OBJECTS=1").withConfig(durable...)
	t := Twin{w: w, git: git, gitDir: s.gitDir, commonDir: s.commonDir, quarantine: quarantine}
	if exists(filepath.Join(t.gitDir, sandboxFile)) {
		return t, nil
	}
	return t, t.setFile(sandboxFile, "has a copy in a sandbox")
}

// Branch is the full name of the session's branch.
func (t Twin) Branch() string { return t.w.branchRef() }

// OnBranch is the value of Head while it is on that branch.
func (t Twin) OnBranch() string { return "ref: " + t.Branch() }

// keptRefs outlast the session, as its other branches and stashes would without a sandbox.
func (t Twin) keptRefs() string { return t.w.ownRefs("sandbox") + "/" }

// Refs has object ids by name.
type Refs map[string]string

// Refs gives Head, MergeHead and the branch; and the branches that are the base.
func (t Twin) Refs(ctx context.Context) (own, base Refs, err error) {
	local, names := "refs/heads/"+t.w.Base, []string{t.Branch()}
	if t.w.Base != "" {
		names = present(append(names, local, t.w.BaseRef))
	}
	lines, err := t.git.lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(HEAD)"}, names...)...)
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
		own[Head], err = t.git.resolve(ctx, Head)
	}
	own[MergeHead], _, _ = strings.Cut(readLine(filepath.Join(t.gitDir, MergeHead)), "\n")
	maps.DeleteFunc(own, func(_, id string) bool { return id == "" })
	return own, base, err
}

// Move changes one of the own refs to an admitted commit. Only MergeHead can be moved to "".
func (t Twin) Move(ctx context.Context, name, from, to string) error {
	if name == t.Branch() || to == t.OnBranch() {
		if err := t.requireBranchFree(ctx); err != nil {
			return err
		}
	}
	switch {
	case name == MergeHead:
		return t.setFile(MergeHead, to)
	case name == Head && to == t.OnBranch():
		return t.git.run(ctx, "symbolic-ref", "-m", importReason, Head, t.Branch())
	case name == Head:
		return t.git.run(ctx, "update-ref", "--no-deref", "-m", importReason, Head, to)
	}
	return t.git.run(ctx, "update-ref", "--no-deref", "-m", importReason, t.Branch(), to, from)
}

// requireBranchFree is for when our HEAD is detached, and git has let the user check the branch out.
func (t Twin) requireBranchFree(ctx context.Context) error {
	if readLine(filepath.Join(t.gitDir, Head)) == t.OnBranch() {
		return nil
	}
	holder, err := t.git.text(ctx, "for-each-ref", "--format=%(worktreepath)", t.Branch())
	if err == nil && holder != "" && !sameFile(holder, t.w.Path) {
		return fmt.Errorf("%s is checked out in %s", t.w.Branch, holder)
	}
	return err
}

// SetHalfDone tells landing and removal whether git in the sandbox is in the middle of something.
func (t Twin) SetHalfDone(halfDone bool) error {
	if halfDone {
		return t.setFile(operationFile, "in the sandbox")
	}
	return t.setFile(operationFile, "")
}

func (t Twin) setFile(name, line string) error {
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
func (t Twin) Kept(ctx context.Context) (Refs, error) {
	return t.list(ctx, t.keptRefs(), t.keptRefs())
}

// Tags gives the newest tags in HEAD's history, from which builds work out a version.
func (t Twin) Tags(ctx context.Context) (Refs, error) {
	return t.list(ctx, "", "--merged=HEAD", "--sort=-creatordate", "--count=100", "refs/tags")
}

func (t Twin) list(ctx context.Context, prefix string, options ...string) (Refs, error) {
	lines, err := t.git.lines(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, options...)...)
	refs := Refs{}
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		refs[strings.TrimPrefix(name, prefix)] = id
	}
	return refs, err
}

// Keep points refs of ours at admitted objects, and deletes those whose id is "". The names must be valid.
func (t Twin) Keep(ctx context.Context, refs Refs) error {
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
		if err := t.git.withStdin(orders, "\n").run(ctx, "update-ref", "--create-reflog", "-m", importReason, "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// DropSpare deletes the kept refs, other than tags, that have nothing beyond the tips.
func (t Twin) DropSpare(ctx context.Context, tips []string) error {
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

// Staged is a line of the index.
type Staged struct {
	Path, ID string
	Mode     uint32
	Stage    int
	Skipped  bool // by a sparse checkout
}

// IndexStamp changes whenever the index does. It is empty if that can't be told.
func (t Twin) IndexStamp() string {
	if id, settled := fingerprint(filepath.Join(t.gitDir, "index")); settled {
		return id
	}
	return ""
}

// Index reads the real index.
func (t Twin) Index(ctx context.Context) (entries []Staged, err error) {
	records, err := t.git.records(ctx, "ls-files", "-z", "--stage", "-t")
	if err != nil {
		return nil, err
	}
	for _, record := range records { // TAG MODE OBJECT STAGE \t PATH
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head)
		mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
		stage, stageErr := strconv.Atoi(fields[3])
		err = cmp.Or(err, modeErr, stageErr)
		entries = append(entries, Staged{Path: path, ID: fields[2], Mode: uint32(mode), Stage: stage, Skipped: fields[0] == "S"})
	}
	return entries, err
}

// Stage replaces every line that the real index has for the paths.
func (t Twin) Stage(ctx context.Context, paths []string, entries []Staged) error {
	var lines []string
	for _, path := range paths {
		lines = append(lines, "0 "+strings.Repeat("0", t.IDLength())+"\t"+path)
	}
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%o %s %d\t%s", e.Mode, e.ID, e.Stage, e.Path))
	}
	return t.git.withStdin(lines, "\x00").run(ctx, "update-index", "-z", "--index-info")
}

// IDLength is that of the repository's object ids, in hex.
func (t Twin) IDLength() int { return len(t.w.BaseCommit) }

// IsID reports whether text is a whole object id, and so no option or other way to name an object.
func (t Twin) IsID(text string) bool {
	return len(text) == t.IDLength() && isObjectID(text)
}
