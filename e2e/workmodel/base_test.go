package workmodel_test

import (
	"fmt"
	"slices"
)

// These steps are what other people do to the branches.

func (w *world) readBranch(name string) *branch {
	b := &branch{name: name, history: w.readHistory(name, "")}
	for _, e := range b.history {
		w.foreign[e.id] = true
	}
	return b
}

// readHistory returns a branch's first-parent commits after one of them, or all of them after "".
func (w *world) readHistory(name, after string) []entry {
	var entries []entry
	for c := w.repo.commit(name); c.id != after; c = w.repo.commit(c.parents[0]) {
		entries = append(entries, entry{id: c.id, tree: w.repo.tree(c.id)})
		if len(c.parents) == 0 && after != "" {
			fail("target rewritten", "%s no longer follows %s", name, after)
		}
		if len(c.parents) == 0 {
			break
		}
	}
	slices.Reverse(entries)
	return entries
}

// readForeignCommit reads a commit that no session made.
func (w *world) readForeignCommit(name string) entry {
	id := w.repo.commit(name).id
	w.foreign[id] = true
	return entry{id: id, tree: w.repo.tree(id)}
}

// pickForeignChange changes one slot of the last commit in a history. Sometimes it reverts the slot's last change.
func (w *world) pickForeignChange(history []entry) (tree, change) {
	files := history[len(history)-1].tree
	slot := w.pickSlot()
	c := change{slot, files[slot], w.pickValue("other", files[slot])}
	if w.chance(15) {
		for _, e := range history {
			if e.tree[slot] != c.from {
				c.to = e.tree[slot]
			}
		}
	}
	files[slot] = c.to
	return files, c
}

// commitInCheckout commits one change in the user's own checkout.
func (w *world) commitInCheckout(files tree, c change, flags ...string) entry {
	writeSlot(w.repo.dir, files, c.slot)
	if c.from == "" {
		w.repo.git(w.repo.dir, "add", "--all")
	}
	w.repo.git(w.repo.dir, append([]string{"commit", "--all", "--allow-empty"}, flags...)...)
	return w.readForeignCommit("HEAD")
}

func (w *world) commitOnBase() {
	files, c := w.pickForeignChange(w.main.history)
	w.logf("someone commits %v on main", c)
	w.main.history = append(w.main.history, w.commitInCheckout(files, c, "-m", w.newValue("other")))
}

func (w *world) commitOnRelease() {
	files, c := w.pickForeignChange(w.release.history)
	w.logf("someone commits %v on release", c)
	w.repo.commitTree("release", w.newValue("other"), files)
	w.release.history = append(w.release.history, w.readForeignCommit("release"))
}

func (w *world) resetBase() {
	dropped := min(pick(w, []int{1, 1, 1, 2, 3}), len(w.main.history)-1)
	if dropped == 0 {
		return
	}
	before := w.main.tip().tree
	w.main.history = w.main.history[:len(w.main.history)-dropped]
	w.logf("git reset --hard HEAD~%d on main: %v", dropped, changesBetween(before, w.main.tip().tree))
	w.repo.git(w.repo.dir, "reset", "--hard", w.main.tip().id)
}

func (w *world) amendBase() {
	if len(w.main.history) == 1 {
		return
	}
	files, c := w.pickForeignChange(w.main.history)
	w.logf("git commit --amend on main, with %v", c)
	amended := w.commitInCheckout(files, c, "--amend", "--no-edit")
	last := &w.main.history[len(w.main.history)-1]
	last.id = amended.id
	last.tree = amended.tree
}

// rebaseBase replays main's last commits onto a new commit, as git pull --rebase does, or without the commit
// before them. It cherry-picks, because git rebase would also replay the second parents of merges.
func (w *world) rebaseBase() {
	count := pick(w, []int{1, 1, 2, 3})
	drops := w.chance(50)
	kept := len(w.main.history) - count
	if kept < 1 || drops && kept < 2 {
		return
	}
	history := slices.Clone(w.main.history[:kept])
	replayed := w.main.history[kept:]
	if drops {
		w.logf("main's last %d commits are rebased to drop the one with %v", count, changesBetween(history[kept-2].tree, history[kept-1].tree))
		history = history[:kept-1]
	}
	w.repo.git(w.repo.dir, "checkout", "--detach", history[len(history)-1].id)
	if !drops {
		files, c := w.pickForeignChange(history)
		w.logf("main's last %d commits are rebased onto a new one with %v", count, c)
		history = append(history, w.commitInCheckout(files, c, "-m", w.newValue("other")))
	}

	args := []string{"cherry-pick", "--mainline=1", "--keep-redundant-commits"}
	for _, e := range replayed {
		args = append(args, e.id)
	}
	if _, ok := w.repo.try(w.repo.dir, args...); !ok {
		w.logResult("conflict, aborted")
		w.repo.git(w.repo.dir, "cherry-pick", "--abort")
		w.repo.git(w.repo.dir, "checkout", "main")
		return
	}
	w.repo.git(w.repo.dir, "checkout", "-B", "main")
	for i, e := range replayed {
		copied := w.repo.commit(fmt.Sprintf("main~%d", count-1-i))
		w.foreign[copied.id] = w.foreign[e.id]
		e.id = copied.id
		e.tree = w.repo.tree(copied.id)
		history = append(history, e)
	}
	w.main.history = history
}
