package workmodel_test

import (
	"fmt"
	"slices"
)

// This file is the oracle. It knows who made each edit and which landing included
// it, and from that alone says what a landing may do to each slot. It runs no git.
//
// Most cases have one right result. Where the manual allows two readings, the
// oracle accepts both, and a comment says so.

// edit is one change that a session made. Its address identifies it, also in forks and after rewinds.
type edit struct{ change }

// branch is the first-parent history of a branch that sessions land on, oldest first.
type branch struct {
	name    string
	history []entry
}

// entry is one commit of a branch.
type entry struct {
	id   string
	tree tree
	// landing added the commit, or the one that it is a rewritten copy of. It is nil for other people's commits.
	landing *landing
	// landed is what the commit changed when it landed.
	landed []change
}

func (b *branch) tip() entry { return b.history[len(b.history)-1] }

func (b *branch) has(id string) bool {
	return slices.ContainsFunc(b.history, func(e entry) bool { return e.id == id })
}

// landings returns the landings of which the branch has at least one commit, oldest first.
func (b *branch) landings() []*landing {
	var landings []*landing
	for _, e := range b.history {
		if e.landing != nil && !slices.Contains(landings, e.landing) {
			landings = append(landings, e.landing)
		}
	}
	return landings
}

// remainsOf returns how many of a landing's commits the branch has, and the values that they gave a slot.
func (b *branch) remainsOf(l *landing, slot int) (commits int, values []string) {
	for _, e := range b.history {
		if e.landing != l {
			continue
		}
		commits++
		for _, c := range e.landed {
			if c.slot == slot {
				values = append(values, c.to)
			}
		}
	}
	return commits, values
}

// stillHas reports whether a landing is clearly still on the branch: either its commit is, or all of its changes are.
func (b *branch) stillHas(l *landing) bool {
	undone := func(c change) bool { return b.tip().tree[c.slot] != c.to }
	return b.has(l.commit) || !slices.ContainsFunc(changesBetween(l.before, l.after), undone)
}

// landing is a landing that succeeded.
type landing struct {
	session       string
	step          int
	seq           int64 // of its event
	commit        string
	commits       int
	before, after tree
	edits         [len(slots)][]*edit // the session's, at that time
	// skipped marks the slots that might have been work, and that it did not change.
	skipped [len(slots)]bool
}

// work is what the oracle knows of a session at one moment. A copy of it is a checkpoint, so its slices are never changed in place.
type work struct {
	files tree
	slots [len(slots)]slotWork
	// landings are the ones in the session's past. A rewind forgets later ones, and a fork knows only its origin's earlier ones.
	landings []*landing
	// base is the commit of the base that the session started from, or last merged or rebased onto.
	base entry
}

// slotWork is a session's history in one slot.
type slotWork struct {
	// edits lead from an inherited value to the one in its files.
	edits []*edit
	// otherStarts are more values that its change can reasonably be said to start from.
	otherStarts []otherStart
	replaced    []replacedWork
	// recommitted is set when a rewind has restored an inherited value, and the session has committed that.
	recommitted bool
}

type otherStart struct {
	value string
	step  int
}

// replacedWork is edits that a merge or rebase of the base has replaced. On a branch
// without that base commit, they may still land, conflict, or be forgotten.
type replacedWork struct {
	edits   []*edit
	by      string // the base commit
	mayLand bool   // whether the last edit's value may land although the files lack it
}

func appendCopy[T any](list []T, item T) []T { return append(slices.Clip(list), item) }

// recordEdit notes that the session gave a slot a value.
func (w *work) recordEdit(slot int, value string, step int) {
	s := &w.slots[slot]
	if len(s.edits) == 0 && w.base.tree[slot] != w.files[slot] {
		// It edits a line of a dropped commit that its merge of the base kept. That may land or conflict.
		s.otherStarts = appendCopy(s.otherStarts, otherStart{w.base.tree[slot], step})
	}
	s.edits = appendCopy(s.edits, &edit{change{slot, w.files[slot], value}})
	w.files[slot] = value
}

// recordCommit notes that the session committed its files on top of a commit that has the tree parent.
func (w *work) recordCommit(parent tree) {
	for _, c := range changesBetween(parent, w.files) {
		if len(w.slots[c.slot].edits) == 0 {
			w.slots[c.slot].recommitted = true
		}
	}
}

// recordBaseUpdate notes that a merge or rebase of the base left these files.
func (w *work) recordBaseUpdate(session string, base *branch, files tree, step int) {
	tip := base.tip()
	for slot := range slots {
		s := &w.slots[slot]
		before := w.files[slot]
		after := files[slot]
		switch {
		case len(s.edits) == 0 && after != before && after != tip.tree[slot] && w.isUnlandedReplacedValue(slot, after):
			// A rebase drops merge commits, and so brings back an edit that the session had given up in a conflict.
			// The edit is in the session's own commit and in its files, so it is work again.
			s.edits = []*edit{{change{slot, tip.tree[slot], after}}}
		case len(s.edits) == 0 && after == before && after != tip.tree[slot] && s.recommitted:
			// A rebase may have left the value only in the session's own commit. It may then land, just as if the
			// session had edited it back in by hand.
			s.replaced = appendCopy(s.replaced, replacedWork{edits: []*edit{{change{slot, tip.tree[slot], after}}}, mayLand: true})
		case len(s.edits) == 0:
		case after == before && slices.Equal(w.starts(slot, base), []string{tip.tree[slot]}):
			// The base has not touched the slot, except by the session's own landings.
		case after == before && after != tip.tree[slot]:
			// Git kept the session's value over another. That may count as resolving a conflict.
			s.otherStarts = appendCopy(s.otherStarts, otherStart{tip.tree[slot], step})
		default:
			s.replace(tip, slot, after)
		}
		// It may get back its own work that a rewind or an earlier merge had taken away.
		for _, l := range base.landings() {
			edits := l.edits[slot]
			if (l.session == session || slices.Contains(w.landings, l)) && len(edits) > 0 && !slices.Contains(s.edits, edits[len(edits)-1]) {
				s.replaced = appendCopy(s.replaced, replacedWork{edits, l.commit, true})
			}
		}
	}
	w.files = files
	w.base = tip
}

// isUnlandedReplacedValue reports whether a value is from an edit that a merge replaced, and that never landed.
func (w *work) isUnlandedReplacedValue(slot int, value string) bool {
	wroteValue := func(e *edit) bool { return e.to == value }
	replaced := slices.ContainsFunc(w.slots[slot].replaced, func(r replacedWork) bool { return slices.ContainsFunc(r.edits, wroteValue) })
	landed := slices.ContainsFunc(w.landings, func(l *landing) bool { return l.after[slot] == value })
	return replaced && !landed
}

// replace makes the slot's value an inherited one.
func (s *slotWork) replace(base entry, slot int, value string) {
	replaced := replacedWork{edits: s.edits, by: base.id}
	if i := slices.IndexFunc(s.edits, func(e *edit) bool { return e.to == value }); i >= 0 {
		s.replaced = appendCopy(s.replaced, replaced)
		replaced.edits = s.edits[:i+1]
		replaced.mayLand = true
		if value != base.tree[slot] {
			replaced.by = "" // A rebase left an earlier value of the session's own.
		}
	}
	*s = slotWork{replaced: appendCopy(s.replaced, replaced)}
}

// recordLanding notes a landing, before the target's history has it.
func (w *work) recordLanding(l *landing, target *branch) {
	for slot := range slots {
		l.edits[slot] = w.slots[slot].edits
		l.skipped[slot] = l.before[slot] == l.after[slot] && !slices.Equal(w.starts(slot, target), []string{w.files[slot]})
	}
	w.landings = appendCopy(w.landings, l)
}

// fork returns the work of a fork. What its origin had landed anywhere may count as inherited, or as the fork's own.
func (w work) fork() work {
	for _, l := range w.landings {
		for slot := range slots {
			if shared := w.lastSharedEdit(l, slot); shared != nil {
				w.slots[slot].otherStarts = appendCopy(w.slots[slot].otherStarts, otherStart{shared.to, l.step})
			}
		}
	}
	return w
}

// lastSharedEdit returns the session's latest edit of a slot that a landing included, or nil.
func (w *work) lastSharedEdit(l *landing, slot int) *edit {
	for _, e := range slices.Backward(l.edits[slot]) {
		if slices.Contains(w.slots[slot].edits, e) {
			return e
		}
	}
	return nil
}

// starts returns the values from which the session's unlanded change of a slot may be said to start.
func (w *work) starts(slot int, target *branch) []string {
	s := w.slots[slot]
	if len(s.edits) == 0 {
		return append(w.halfDropped(slot, target), w.files[slot])
	}
	wrote := func(value string) bool {
		return slices.ContainsFunc(s.edits, func(e *edit) bool { return e.to == value })
	}
	inherited := s.edits[0].from
	starts := []string{inherited}
	landedAt := -1
	for _, l := range target.landings() {
		shared := w.lastSharedEdit(l, slot)
		commits, values := target.remainsOf(l, slot)
		whole := commits == l.commits
		carried := l.before[slot] != l.after[slot]
		switch {
		case shared == nil:
		case whole && carried && slices.Contains(w.landings, l) && target.stillHas(l):
			starts = []string{shared.to}
			landedAt = l.step
		case whole && carried, l.skipped[slot]:
			// A relative landed it, a rewind went back before the landing, or the landed commit was edited.
			starts = append(starts, shared.to)
		case !whole:
			// Only some of the landing's commits were dropped.
			starts = append(starts, slices.DeleteFunc(values, func(v string) bool { return !wrote(v) })...)
		}
	}
	for _, l := range w.landings {
		// The target lacks the landing's commits, but someone has made all of its changes there. That looks just like
		// a squash of the landing.
		shared := w.lastSharedEdit(l, slot)
		if shared != nil && l.before[slot] != l.after[slot] && !slices.Contains(target.landings(), l) && target.stillHas(l) {
			starts = append(starts, shared.to)
		}
	}
	for _, other := range s.otherStarts {
		if other.step > landedAt && (w.files[slot] != inherited || wrote(other.value)) {
			starts = append(starts, other.value)
		}
	}
	starts = append(starts, w.halfDropped(slot, target)...)
	slices.Sort(starts)
	return slices.Compact(starts)
}

// halfDropped returns the values that the first commits of one of the session's landings left in a slot,
// if its last commits were dropped. Those may land again, even if they only undid the first ones.
func (w *work) halfDropped(slot int, target *branch) (values []string) {
	for _, l := range w.landings {
		if commits, left := target.remainsOf(l, slot); commits < l.commits && len(left) > 0 && l.before[slot] == l.after[slot] {
			values = append(values, left[len(left)-1])
		}
	}
	return values
}

// outcomes are the acceptable results of a landing for one slot.
type outcomes struct {
	values   []string // that the target may have afterwards
	conflict bool
}

func (o outcomes) String() string {
	if o.conflict {
		return fmt.Sprintf("%q or a conflict", o.values)
	}
	return fmt.Sprintf("%q", o.values)
}

// expect returns what landing the work on a target may do to a slot.
func (w *work) expect(slot int, target *branch) outcomes {
	var o outcomes
	ours := w.files[slot]
	theirs := target.tip().tree[slot]
	for _, start := range w.starts(slot, target) {
		switch {
		case start == ours || theirs == ours:
			o.values = append(o.values, theirs)
		case theirs == start:
			o.values = append(o.values, ours)
		default:
			o.conflict = true
		}
	}
	for _, r := range w.slots[slot].replaced {
		if target.has(r.by) {
			continue
		}
		o.conflict = true
		if !slices.ContainsFunc(r.edits, func(e *edit) bool { return e.from == theirs || e.to == theirs }) {
			continue
		}
		if r.mayLand {
			o.values = append(o.values, r.edits[len(r.edits)-1].to)
		}
		if len(w.slots[slot].edits) > 0 {
			o.values = append(o.values, ours)
		}
	}
	return o
}

// ownValues returns the edits that wrote what is in the files now, leaving out deletions and reverts to inherited lines.
func (w *work) ownValues() []*edit {
	var own []*edit
	for _, s := range w.slots {
		if len(s.edits) == 0 {
			continue
		}
		if last := s.edits[len(s.edits)-1]; last.to != "" && last.to != s.edits[0].from {
			own = append(own, last)
		}
	}
	return own
}
