package filesync

import (
	"fmt"
	"maps"
	"strings"

	"github.com/andon/andon/internal/git/sandboxrepo"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// The clone's other branches, its tags and its stashes never become branches, tags or stashes in the user's
// repository. They are kept under Andon's own refs, with the clone's names minus "refs/". maxOtherRefs limits their
// number.
const maxOtherRefs = 1000

var (
	keptKind  = lazyregexp.New(`^(refs/heads|refs/tags|stash|detached)/`)
	plainName = lazyregexp.New(`^[a-z]+(/[\w+@-]{1,100}(\.[\w+@-]{1,30}){0,4}){1,4}$`)
)

// keptNames returns the refs to keep, under names that are safe on any file system.
func (h *history) keptNames(refs table) table {
	kept, folded := table{}, map[string]bool{}
	for _, name := range refs.names() {
		id := refs[name].Sum
		if !keptKind().MatchString(name) || !h.repo.IsID(id) {
			continue
		}
		name = strings.TrimPrefix(name, "refs/")
		if !plainName().MatchString(name) || strings.Contains(name, ".lock") || folded[strings.ToLower(name)] {
			name = "unnamed/" + id
		}
		kept[name] = ref(id)
		folded[strings.ToLower(name)] = true
	}
	return kept
}

func (h *history) keepOtherRefs(refs table) error {
	if busy := refs[halfDone] != absent; busy || h.HalfDone {
		if err := h.repo.SetHalfDone(busy); err != nil {
			return err
		}
		h.dirty = h.dirty || busy != h.HalfDone
		h.HalfDone = busy
	}
	kept := h.keptNames(refs)
	if len(kept) > maxOtherRefs {
		return fmt.Errorf("it has over %d branches, tags and stashes", maxOtherRefs)
	}
	if changed := differences(kept, h.Kept); len(changed) > 0 {
		wanted, updates := map[string]string{}, sandboxrepo.Refs{}
		for name, e := range changed {
			updates[name] = e.Sum
			if e != absent {
				wanted[e.Sum] = "tag"
			}
		}
		h.dirty = true
		if err := h.importObjects(wanted); err != nil {
			return err
		}
		if err := h.repo.SaveCloneRefs(h.ctx, updates); err != nil {
			return err
		}
		h.Kept = kept
	}
	if h.depth < DepthLast || len(kept) == 0 {
		return nil
	}
	return h.repo.DropMerged(h.ctx, h.commitsOf(h.base, table{"": h.own[h.repo.Branch()]}))
}

// restoreOtherRefs gives a new clone the refs that were kept from the previous clone.
func (h *history) restoreOtherRefs() error {
	kept, err := h.repo.SavedCloneRefs(h.ctx)
	restored := table{}
	for name, id := range kept {
		switch kind, _, _ := strings.Cut(name, "/"); kind {
		case "heads", "tags":
			restored["refs/"+name] = ref(id)
		case "stash":
			restored[name] = ref(id)
		}
	}
	maps.DeleteFunc(restored, func(name string, _ entry) bool {
		return h.refs[name] != absent || h.base[name] != absent || h.own[name] != absent ||
			strings.HasPrefix(name, stashPrefix) && h.refs["refs/stash"] != absent
	})
	maps.Copy(h.refsIn, restored)
	h.Kept = h.keptNames(restored)
	return err
}

// headName returns the HEAD for a new clone. If the previous clone was on another branch, which the worktree shows
// as a detached HEAD, the new one returns to that branch.
func (h *history) headName() entry {
	head := h.refsIn[sandboxrepo.Head]
	for _, name := range h.Kept.names() {
		if strings.HasPrefix(name, "heads/") && h.Kept[name] == head {
			return ref("ref: refs/" + name)
		}
	}
	return head
}
