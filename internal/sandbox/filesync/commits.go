package filesync

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/sandboxrepo"
)

// history is one round of syncing the worktree's git state with the clone in the sandbox.
type history struct {
	*syncer
	repo sandboxrepo.Repo

	refs, index table  // the clone's refs and index
	own, base   table  // the worktree's refs: the session's own, and those of its base branch
	staged      table  // the worktree's index
	stamp       string // identifies that version of the worktree's index

	refsIn table // the refs to send to the sandbox
}

func refTable(refs sandboxrepo.Refs) table {
	t := table{}
	for name, text := range refs {
		t[name] = ref(text)
	}
	return t
}

func (s *syncer) syncHistory(repo sandboxrepo.Repo) error {
	h := &history{syncer: s, repo: repo, refsIn: table{}}
	stamp := s.IndexStamp
	filled, err := h.read()
	if err != nil {
		return err
	}
	filled = filled && s.Seeded
	if !filled {
		if err := h.createClone(); err != nil {
			return err
		}
	}
	if err := h.syncExclusions(filled); s.ignoreIfLastSync(err) != nil {
		return err
	}
	theirs := h.cloneOwnRefs()
	if !filled {
		// If the first copy into the clone was never completed, whatever the clone holds must not count as a change.
		s.Refs = maps.Clone(theirs)
		s.Index = maps.Clone(h.index)
	}
	refsIn, refsOut, err := s.planChanges("refs", s.Refs, h.own, theirs)
	if err != nil {
		return err
	}
	indexIn, indexOut, err := s.planChanges("index", s.Index, h.staged, h.index)
	if err != nil {
		return err
	}
	if len(refsOut)+len(indexOut) > 0 && !s.Trial {
		if err := h.copyOut(refsOut, indexOut); err != nil {
			h.recordCommitsNotCopied(err)
		} else if len(indexOut) > 0 {
			indexIn = differences(h.staged, h.index) // Send back the result of combining both sides' entries.
		}
	}
	maps.Copy(h.refsIn, refsIn)
	if !filled {
		h.refsIn.set(sandboxrepo.Head, h.headName())
	}
	others, err := h.syncBaseBranch()
	if err != nil {
		return err
	}
	if filled && !s.Trial {
		h.recordCommitsNotCopied(h.keepOtherRefs(others))
	}
	if err := h.copyIn(indexIn); err != nil {
		return s.ignoreIfLastSync(err)
	}
	if maps.Equal(s.Index, h.staged) {
		s.dirty = s.dirty || h.stamp != stamp
		s.IndexStamp = h.stamp
	}
	if !filled && !s.needsAnotherRound {
		return s.setFilled(areaGit, &s.Seeded)
	}
	return nil
}

// read loads the refs and the index of both sides. It reports whether the clone is filled.
func (h *history) read() (filled bool, err error) {
	h.refs, h.index, filled, err = h.guest.history(h.repo.IDLength()/2, h.Index)
	if err != nil {
		return false, err
	}
	for name, e := range differences(h.index, h.Index) {
		if h.isInvalidEntry(name, e) {
			delete(h.index, name)
		}
	}
	own, base, err := h.repo.Refs(h.ctx)
	if err != nil {
		return false, err
	}
	h.own = refTable(own)
	h.base = refTable(base)
	if h.own[h.repo.Branch()] == absent {
		delete(h.Refs, h.repo.Branch()) // The branch is missing on the worker, so copy it out again.
		h.own[sandboxrepo.Head] = cmp.Or(h.own[sandboxrepo.Head], ref(h.repo.OnBranch()))
	}
	return filled, h.readIndex()
}

// readIndex loads the worktree's index. It avoids running git if the ledger already has this version.
func (h *history) readIndex() error {
	known := h.IndexStamp
	h.stamp = h.repo.IndexStamp()
	h.IndexStamp = ""
	if h.stamp != "" && h.stamp == known {
		h.staged = maps.Clone(h.Index)
		return nil
	}
	lines, err := h.repo.Index(h.ctx)
	h.staged = indexTable(lines)
	maps.DeleteFunc(h.staged, h.isInvalidEntry)
	return err
}

func (h *history) isInvalidEntry(name string, e entry) bool {
	modes := []uint32{kindFile | 0o644, kindFile | 0o755, kindLink, kindSubmodule}
	return name == "" || name[0] < '0' || name[0] > '3' || !isSafe(name[1:]) ||
		e.Size != 0 || !h.repo.IsID(e.Sum) || !slices.Contains(modes, e.Mode&^modeSkipped)
}

// cloneOwnRefs returns the clone's versions of the refs that both sides may move. A HEAD on any other branch
// counts as detached, because the sync may not create that branch in the user's repository.
func (h *history) cloneOwnRefs() table {
	theirs := table{}
	for _, name := range []string{h.repo.Branch(), sandboxrepo.MergeHead, sandboxrepo.Head} {
		text := h.refs[name].Sum
		if target, symbolic := strings.CutPrefix(text, "ref: "); symbolic && name == sandboxrepo.Head && text != h.repo.OnBranch() {
			text = h.refs[target].Sum
		}
		switch {
		case h.repo.IsID(text), name == sandboxrepo.Head && text == h.repo.OnBranch():
			theirs[name] = ref(text)
		case name == sandboxrepo.Head && strings.HasPrefix(h.refs[name].Sum, "ref: "):
			theirs.set(name, h.Refs[name]) // HEAD is on a branch that has no commit yet.
		case name != sandboxrepo.MergeHead:
			delete(h.Refs, name) // The ref is missing in the sandbox, so copy it in again.
		}
	}
	return theirs
}

// recordCommitsNotCopied records that the sandbox's commits could not be copied out, unless err is nil.
func (h *history) recordCommitsNotCopied(err error) {
	if err == nil {
		return
	}
	why := err.Error()
	if errors.Is(err, sandboxrepo.ErrNoRoom) {
		why = h.workQuota().fullMessage()
	}
	h.needsAnotherRound = true // Try again, because git may have been packing the commits at that moment.
	h.recordNotCopied("its commits", printable(why))
}

// copyOut applies the clone's changed refs and index entries to the worktree. If that replaces
// a commit that was made in the worktree, the commit is kept under a ref.
func (h *history) copyOut(refs, lines table) error {
	wanted := map[string]string{}
	displaced := sandboxrepo.Refs{}
	for _, e := range lines {
		if e != absent && e.kind() != kindSubmodule {
			wanted[e.Sum] = "blob"
		}
	}
	for name, e := range refs {
		if h.repo.IsID(e.Sum) {
			if wanted[e.Sum] == "blob" {
				return errors.New("a commit is staged as a file")
			}
			wanted[e.Sum] = "commit"
		}
		if ours := h.own[name]; ours != h.Refs[name] && h.repo.IsID(ours.Sum) {
			displaced["displaced/"+ours.Sum] = ours.Sum
		}
	}
	if err := h.importObjects(wanted); err != nil {
		return err
	}
	if err := h.repo.SaveCloneRefs(h.ctx, displaced); err != nil {
		return err
	}
	for _, name := range slices.Backward(refs.names()) { // The branch comes first in this order.
		if err := h.repo.Move(h.ctx, name, h.own[name].Sum, refs[name].Sum); err != nil {
			return err
		}
		h.Refs.set(name, refs[name])
		h.own.set(name, refs[name])
	}
	return h.stage(lines)
}

func (h *history) stage(lines table) error {
	if len(lines) == 0 {
		return nil
	}
	paths := table{}
	for name, e := range lines {
		paths[name[1:]] = entry{Mode: kindFile}
		h.forceSync(name[1:], e)
	}
	var staged []sandboxrepo.IndexEntry
	for _, path := range paths.names() {
		for stage := range 4 {
			e, changed := lines[indexName(stage, path)]
			if !changed {
				e = h.staged[indexName(stage, path)]
			}
			if e != absent {
				staged = append(staged, sandboxrepo.IndexEntry{Path: path, ID: e.Sum, Mode: e.Mode &^ modeSkipped, Stage: stage})
			}
		}
	}
	if err := h.repo.Stage(h.ctx, paths.names(), staged); err != nil {
		return err
	}
	for name, e := range lines {
		h.Index.set(name, e)
	}
	return h.readIndex()
}

// forceSync makes a tracked file part of the sync, even if it is ignored.
func (h *history) forceSync(path string, line entry) {
	if line != absent {
		h.Wanted[path] = entry{Mode: kindFile}
	}
}

// syncBaseBranch plans to update the base branch in the clone, unless that branch has been checked out or moved in
// the sandbox. It returns the clone's refs that are neither the base branch nor the session's own refs.
func (h *history) syncBaseBranch() (others table, err error) {
	theirs := table{}
	for name := range h.base {
		theirs.set(name, h.refs[name])
		if h.refs[name] == absent {
			delete(h.Given, name)
		}
	}
	in, _, err := h.planChanges("base", h.Given, h.base, theirs)
	for name, e := range in {
		if h.refs[sandboxrepo.Head].Sum != "ref: "+name || h.refsIn[sandboxrepo.Head] != absent {
			h.refsIn[name] = e
		}
	}
	others = maps.Clone(h.refs)
	maps.DeleteFunc(others, func(name string, e entry) bool {
		return name == h.repo.Branch() || e == h.Given[name] || e == h.Tags[name]
	})
	return others, err
}

// copyIn sends refsIn and the changed index entries to the clone, with the objects that they need.
func (h *history) copyIn(lines table) error {
	if len(h.refsIn)+len(lines) == 0 {
		return nil
	}
	var wanted []string
	for _, e := range h.refsIn {
		if h.repo.IsID(e.Sum) {
			wanted = append(wanted, e.Sum)
		}
	}
	for name, e := range lines {
		// No blob is sent for a file that a sparse checkout skips. If the blob was ever downloaded, it is part of HEAD.
		h.forceSync(name[1:], e)
		if e != absent && e.kind() != kindSubmodule && e.Mode&modeSkipped == 0 {
			wanted = append(wanted, e.Sum)
		}
	}
	if err := h.sendObjects(wanted); err != nil {
		return err
	}
	moved, err := h.guest.move(h.repo.IDLength()/2, orderedChanges(h.refsIn, h.refs), orderedChanges(lines, h.index))
	if !moved || err != nil {
		h.needsAnotherRound = err == nil || h.needsAnotherRound
		return err
	}
	for name, e := range lines {
		h.Index.set(name, e)
	}
	for name, e := range h.refsIn {
		switch {
		case h.base[name] != absent:
			h.Given[name] = e
		case name == sandboxrepo.Head, name == sandboxrepo.MergeHead, name == h.repo.Branch():
			h.Refs.set(name, h.own[name])
		}
	}
	return nil
}
