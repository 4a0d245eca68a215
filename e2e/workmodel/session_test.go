package workmodel_test

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

const maxSessions = 3

// session is a session whose program has exited. The test edits its worktree in place of an agent.
type session struct {
	name, id    string
	dir, branch string
	work        work
	checkpoints []checkpoint
	rewoundAway []*edit // what rewinds took out of its files
	deleted     bool    // its worktree's folder is gone
	committed   bool    // its last step committed all its files
	preview     *preview
}

// pickSession returns a session that has its worktree. It starts or resumes one if it must.
func (w *world) pickSession() *session {
	s := w.pickAnySession()
	if s.deleted {
		w.resumeSession(s)
	}
	s.committed = false
	return s
}

// pickAnySession prefers the newest session, so that each gets a long history.
func (w *world) pickAnySession() *session {
	if len(w.sessions) == 0 {
		w.startSession()
	}
	return pick(w, append(slices.Clone(w.sessions), w.sessions[len(w.sessions)-1]))
}

func (w *world) startSession() {
	if len(w.sessions) == maxSessions {
		return
	}
	s := w.newSession(work{files: w.main.tip().tree, base: w.main.tip()})
	w.logf("%s starts from main", s.name)
	s.id = must(w.client.CreateSession(w.ctx, api.NewSession{Repo: w.repo.dir, Command: []string{"true"}})).ID
	w.awaitExit(s, "", "start")
	w.rememberCheckpoint(s, must(w.client.Checkpoint(w.ctx, s.id)))
}

func (w *world) newSession(start work) *session {
	w.started++
	s := &session{name: fmt.Sprint("S", w.started), work: start}
	w.sessions = append(w.sessions, s)
	return s
}

// awaitExit waits for the end of a run, and checks the files that the run found.
func (w *world) awaitExit(s *session, cursor, action string) {
	w.await(s.id, cursor, func(api.Event) bool { return true }, "session.ended")
	now := must(w.client.Snapshot(w.ctx, s.id)).Session
	if now.EndReason != api.Exited {
		fail(action+" failed", "%s: %s", now.EndReason, now.Error)
	}
	s.dir = now.Worktree.Path
	s.branch = "refs/heads/" + now.Worktree.Branch
	w.checkFiles(s, action)
}

func (w *world) checkFiles(s *session, action string) {
	if wrong := changesBetween(s.work.files, parseTree(readFiles(s.dir))); len(wrong) > 0 {
		fail("wrong files after "+action, "expected->found: %v", wrong)
	}
}

func (w *world) editInSession() {
	s := w.pickSession()
	reverts := w.chance(20)
	slot := w.pickSlot()
	value := w.pickValue(s.name, s.work.files[slot])
	var revertible []*edit
	for _, history := range s.work.slots {
		if len(history.edits) > 0 {
			revertible = append(revertible, history.edits[len(history.edits)-1])
		}
	}
	if reverts && len(revertible) > 0 {
		e := pick(w, revertible)
		slot = e.slot
		value = e.from
	}
	w.logf("%s edits %v", s.name, change{slot, s.work.files[slot], value})
	w.edit(s, slot, value)
}

func (w *world) edit(s *session, slot int, value string) {
	s.work.recordEdit(slot, value, w.step)
	writeSlot(s.dir, s.work.files, slot)
}

func (w *world) commitInSession() {
	s := w.pickSession()
	s.committed = w.commitAll(s)
}

// commitAll reports whether there was anything to commit.
func (w *world) commitAll(s *session) bool {
	w.repo.git(s.dir, "add", "--all")
	parent := w.repo.tree(s.branch)
	if parent == s.work.files {
		return false
	}
	s.work.recordCommit(parent)
	w.logf("%s commits", s.name)
	w.repo.git(s.dir, "commit", "-m", w.newValue(s.name))
	return true
}

func (w *world) mergeBase() {
	s := w.pickSession()
	if w.chance(70) {
		w.commitAll(s)
	}
	w.logf("%s runs git merge main", s.name)
	output, ok := w.repo.try(s.dir, "merge", "--no-edit", "main")
	switch {
	case ok:
		w.finishBaseUpdate(s, parseTree(readFiles(s.dir)))
	case strings.Contains(output, "CONFLICT"):
		w.resolveMerge(s)
	default:
		w.logResult("git refuses, for uncommitted changes")
	}
}

// resolveMerge takes main's side of each conflict, and then may write a new value or put its own back.
func (w *world) resolveMerge(s *session) {
	unmerged := strings.Fields(w.repo.git(s.dir, "diff", "--name-only", "--diff-filter=U"))
	merged, conflicts := parseConflicts(readFiles(s.dir), unmerged)
	for _, slot := range conflicts {
		merged[slot] = w.main.tip().tree[slot]
	}
	before := s.work
	w.finishBaseUpdate(s, merged)
	for _, slot := range conflicts {
		choices := []string{merged[slot], w.newValue(s.name)}
		if edits := before.slots[slot].edits; len(edits) > 0 && edits[0].from != before.files[slot] {
			choices = append(choices, before.files[slot])
		}
		value := pick(w, choices)
		w.logResult("conflict in %s resolved as %q", slots[slot], value)
		if value != merged[slot] {
			s.work.recordEdit(slot, value, w.step)
		}
		writeSlot(s.dir, s.work.files, slot)
	}
	w.repo.git(s.dir, "add", "--all")
	w.repo.git(s.dir, "commit", "--no-edit")
	w.counts["merge conflicts resolved"]++
}

func (w *world) rebaseOntoBase() {
	s := w.pickSession()
	w.commitAll(s)
	// git pull --rebase uses the fork point, which leaves out the commits that main has dropped.
	mode := pick(w, []string{"--no-fork-point", "--no-fork-point", "--fork-point"})
	w.logf("%s runs git rebase %s main", s.name, mode)
	if _, ok := w.repo.try(s.dir, "rebase", mode, "main"); !ok {
		w.logResult("conflict, aborted")
		w.repo.git(s.dir, "rebase", "--abort")
		return
	}
	w.finishBaseUpdate(s, parseTree(readFiles(s.dir)))
}

func (w *world) finishBaseUpdate(s *session, files tree) {
	w.logResult("its files get %v", changesBetween(s.work.files, files))
	s.work.recordBaseUpdate(s.name, w.main, files, w.step)
}

// deleteWorktree deletes a session's folder. It first saves the files in a checkpoint, unless the last step
// committed them, because nothing could restore unsaved files.
func (w *world) deleteWorktree() {
	s := w.pickAnySession()
	if s.deleted {
		return
	}
	if !s.committed || w.hasUnrecordedRevert(s) {
		w.takeCheckpoint(s)
	}
	w.logf("%s's worktree is deleted", s.name)
	check(os.RemoveAll(s.dir))
	s.deleted = true
}

// hasUnrecordedRevert reports whether the session has reverted a file that was uncommitted in its newest checkpoint.
// No commit shows that, so Andon can't tell it from a file that was left out of the commit, and restores the file.
func (w *world) hasUnrecordedRevert(s *session) bool {
	newest := w.repo.git(w.repo.dir, "for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(objectname)", "refs/andon/checkpoints/"+s.id)
	saved := w.repo.files(newest)
	committedThen := w.repo.files(w.repo.commit(newest).parents[0])
	now := s.work.files.render()
	for slot := range slots {
		file := fileOf(slot)
		if saved[file] != committedThen[file] && now[file] == committedThen[file] {
			return true
		}
	}
	return false
}

func (w *world) resume() { w.resumeSession(w.pickAnySession()) }

func (w *world) resumeSession(s *session) {
	w.logf("%s is resumed", s.name)
	cursor := must(w.client.Snapshot(w.ctx, s.id)).Cursor
	must(w.client.Resume(w.ctx, s.id))
	w.awaitExit(s, cursor, "resume")
	if s.deleted {
		w.counts["deleted worktrees resumed"]++
	}
	s.deleted = false
}

func (w *world) remove() { w.removeSession(w.pickAnySession()) }

func (w *world) removeSession(s *session) {
	force := w.chance(50)
	w.logf("%s is removed, force=%t", s.name, force)
	_, err := w.client.Remove(w.ctx, s.id, api.RemoveOptions{Force: force})
	if !force && api.HasCode(err, api.CodeUnsavedWork) {
		w.logResult("refused, then forced")
		_, err = w.client.Remove(w.ctx, s.id, api.RemoveOptions{Force: true})
	}
	check(err)
	w.sessions = slices.DeleteFunc(w.sessions, func(other *session) bool { return other == s })
	w.checkReachable(slices.Concat(s.work.ownValues(), s.rewoundAway), "removal")
}

// checkReachable fails unless some ref leads to what each edit wrote.
func (w *world) checkReachable(edits []*edit, action string) {
	if len(edits) == 0 {
		return
	}
	text := w.repo.reachableText()
	for _, e := range edits {
		if !strings.Contains(text, slots[e.slot]+" = "+e.to+"\n") {
			fail("work unreachable after "+action, "no ref leads to %v", e.change)
		}
	}
}
