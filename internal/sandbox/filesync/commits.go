package filesync

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/sandboxrepo"
)

// history is one round of keeping the worktree's git and the clone the same.
type history struct {
	*syncer
	twin sandboxrepo.Repo

	refs, index table // the clone's
	own, base   table // the worktree's refs
	staged      table // the worktree's index
	stamp       string

	refsIn table // what is to go in
}

func refTable(refs sandboxrepo.Refs) table {
	t := table{}
	for name, text := range refs {
		t[name] = ref(text)
	}
	return t
}

func (s *syncer) syncHistory(twin sandboxrepo.Repo) error {
	h, stamp := &history{syncer: s, twin: twin, refsIn: table{}}, s.IndexStamp
	marked, err := h.read()
	if err != nil {
		return err
	}
	marked = marked && s.Seeded
	if !marked {
		if err := h.seed(); err != nil {
			return err
		}
	}
	if err := h.followExclusions(marked); s.unlessLast(err) != nil {
		return err
	}
	theirs := h.theirOwn()
	if !marked {
		s.Refs, s.Index = maps.Clone(theirs), maps.Clone(h.index) // nothing there is a change
	}
	refsIn, refsOut, err := s.agree("refs", s.Refs, h.own, theirs)
	if err != nil {
		return err
	}
	indexIn, indexOut, err := s.agree("index", s.Index, h.staged, h.index)
	if err != nil {
		return err
	}
	if len(refsOut)+len(indexOut) > 0 && !s.Trial {
		if err := h.bringOut(refsOut, indexOut); err != nil {
			h.leaveCommits(err)
		} else if len(indexOut) > 0 {
			indexIn = differences(h.staged, h.index) // with whatever git made of the two sides' lines
		}
	}
	maps.Copy(h.refsIn, refsIn)
	if !marked {
		h.refsIn.set(sandboxrepo.Head, h.headName())
	}
	others, err := h.followBase()
	if err != nil {
		return err
	}
	if marked && !s.Trial {
		h.leaveCommits(h.keepOthers(others))
	}
	if err := h.sendIn(indexIn); err != nil {
		return s.unlessLast(err)
	}
	if maps.Equal(s.Index, h.staged) {
		s.dirty, s.IndexStamp = s.dirty || h.stamp != stamp, h.stamp
	}
	if !marked && !s.unsettled {
		return s.mark(areaGit, &s.Seeded)
	}
	return nil
}

func (h *history) read() (marked bool, err error) {
	h.refs, h.index, marked, err = h.guest.history(h.twin.IDLength()/2, h.Index)
	if err != nil {
		return false, err
	}
	for name, e := range differences(h.index, h.Index) {
		if h.isOddLine(name, e) {
			delete(h.index, name)
		}
	}
	own, base, err := h.twin.Refs(h.ctx)
	if err != nil {
		return false, err
	}
	h.own, h.base = refTable(own), refTable(base)
	if h.own[h.twin.Branch()] == absent {
		delete(h.Refs, h.twin.Branch()) // it comes out again
		h.own[sandboxrepo.Head] = cmp.Or(h.own[sandboxrepo.Head], ref(h.twin.OnBranch()))
	}
	return marked, h.readIndex()
}

// readIndex spares a process while the ledger is known to have the index as it is.
func (h *history) readIndex() error {
	known := h.IndexStamp
	h.stamp, h.IndexStamp = h.twin.IndexStamp(), ""
	if h.stamp != "" && h.stamp == known {
		h.staged = maps.Clone(h.Index)
		return nil
	}
	lines, err := h.twin.Index(h.ctx)
	h.staged = indexTable(lines)
	maps.DeleteFunc(h.staged, h.isOddLine)
	return err
}

func (h *history) isOddLine(name string, e entry) bool {
	modes := []uint32{kindFile | 0o644, kindFile | 0o755, kindLink, kindSubmodule}
	return name == "" || name[0] < '0' || name[0] > '3' || !isSafe(name[1:]) ||
		e.Size != 0 || !h.twin.IsID(e.Sum) || !slices.Contains(modes, e.Mode&^modeSkipped)
}

// theirOwn gives the clone's side of the refs that both sides move. A HEAD on
// any other branch counts as detached, since that branch is not ours to make.
func (h *history) theirOwn() table {
	theirs := table{}
	for _, name := range []string{h.twin.Branch(), sandboxrepo.MergeHead, sandboxrepo.Head} {
		text := h.refs[name].Sum
		if target, symbolic := strings.CutPrefix(text, "ref: "); symbolic && name == sandboxrepo.Head && text != h.twin.OnBranch() {
			text = h.refs[target].Sum
		}
		switch {
		case h.twin.IsID(text), name == sandboxrepo.Head && text == h.twin.OnBranch():
			theirs[name] = ref(text)
		case name == sandboxrepo.Head && strings.HasPrefix(h.refs[name].Sum, "ref: "):
			theirs.set(name, h.Refs[name]) // on a branch that has no commit yet
		case name != sandboxrepo.MergeHead:
			delete(h.Refs, name) // it goes in again
		}
	}
	return theirs
}

func (h *history) leaveCommits(err error) {
	if err == nil {
		return
	}
	why := err.Error()
	if errors.Is(err, sandboxrepo.ErrNoRoom) {
		why = h.workAllowance().full()
	}
	h.unsettled = true // git may have been packing them just then
	h.leave("its commits", printable(why))
}

func (h *history) bringOut(refs, lines table) error {
	wanted, displaced := map[string]string{}, sandboxrepo.Refs{}
	for _, e := range lines {
		if e != absent && e.kind() != kindSubmodule {
			wanted[e.Sum] = "blob"
		}
	}
	for name, e := range refs {
		if h.twin.IsID(e.Sum) {
			if wanted[e.Sum] == "blob" {
				return errors.New("a commit is staged as a file")
			}
			wanted[e.Sum] = "commit"
		}
		if ours := h.own[name]; ours != h.Refs[name] && h.twin.IsID(ours.Sum) {
			displaced["displaced/"+ours.Sum] = ours.Sum
		}
	}
	if err := h.admit(wanted); err != nil {
		return err
	}
	if err := h.twin.Keep(h.ctx, displaced); err != nil {
		return err
	}
	for _, name := range slices.Backward(refs.names()) { // the branch first
		if err := h.twin.Move(h.ctx, name, h.own[name].Sum, refs[name].Sum); err != nil {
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
		h.want(name[1:], e)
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
	if err := h.twin.Stage(h.ctx, paths.names(), staged); err != nil {
		return err
	}
	for name, e := range lines {
		h.Index.set(name, e)
	}
	return h.readIndex()
}

// want has a tracked file copied even if it is ignored.
func (h *history) want(path string, line entry) {
	if line != absent {
		h.Wanted[path] = entry{Mode: kindFile}
	}
}

// followBase moves the base in the clone, unless it has been checked out or
// moved there. It gives the refs that are neither the base nor the session's own.
func (h *history) followBase() (others table, err error) {
	theirs := table{}
	for name := range h.base {
		theirs.set(name, h.refs[name])
		if h.refs[name] == absent {
			delete(h.Given, name)
		}
	}
	in, _, err := h.agree("base", h.Given, h.base, theirs)
	for name, e := range in {
		if h.refs[sandboxrepo.Head].Sum != "ref: "+name || h.refsIn[sandboxrepo.Head] != absent {
			h.refsIn[name] = e
		}
	}
	others = maps.Clone(h.refs)
	maps.DeleteFunc(others, func(name string, e entry) bool {
		return name == h.twin.Branch() || e == h.Given[name] || e == h.Tags[name]
	})
	return others, err
}

func (h *history) sendIn(lines table) error {
	if len(h.refsIn)+len(lines) == 0 {
		return nil
	}
	var wanted []string
	for _, e := range h.refsIn {
		if h.twin.IsID(e.Sum) {
			wanted = append(wanted, e.Sum)
		}
	}
	for name, e := range lines {
		// What a sparse checkout skips is in HEAD, if it has been downloaded at all.
		h.want(name[1:], e)
		if e != absent && e.kind() != kindSubmodule && e.Mode&modeSkipped == 0 {
			wanted = append(wanted, e.Sum)
		}
	}
	if err := h.sendObjects(wanted); err != nil {
		return err
	}
	moved, err := h.guest.move(h.twin.IDLength()/2, inOrder(h.refsIn, h.refs), inOrder(lines, h.index))
	if !moved || err != nil {
		h.unsettled = err == nil || h.unsettled
		return err
	}
	for name, e := range lines {
		h.Index.set(name, e)
	}
	for name, e := range h.refsIn {
		switch {
		case h.base[name] != absent:
			h.Given[name] = e
		case name == sandboxrepo.Head, name == sandboxrepo.MergeHead, name == h.twin.Branch():
			h.Refs.set(name, h.own[name])
		}
	}
	return nil
}
