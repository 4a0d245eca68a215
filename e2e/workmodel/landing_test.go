package workmodel_test

import (
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// preview is what Andon said that a landing would do.
type preview struct {
	step      int
	target    *branch
	before    tree // the target's files
	files     tree // the session's
	changes   []change
	conflicts []string
	token     string
}

func (w *world) pickTarget() *branch {
	return pick(w, []*branch{w.main, w.main, w.main, w.release})
}

func diffChanges(diff api.Diff) []change {
	var patches strings.Builder
	for _, file := range diff.Files {
		patches.WriteString(file.Patch)
	}
	return parsePatches(patches.String())
}

// fetchPreview asks for a preview, and checks it against the oracle.
func (w *world) fetchPreview(s *session, target *branch) *preview {
	w.logf("%s previews a landing on %s", s.name, target.name)
	answer := must(w.client.PreviewLanding(w.ctx, s.id, target.name))
	p := &preview{step: w.step, target: target, before: target.tip().tree, files: s.work.files, conflicts: answer.Conflicts, token: answer.Token}
	if len(p.conflicts) > 0 {
		w.logResult("conflicts in %s", p.conflicts)
		checkConflicts(s, target, p.conflicts)
		return p
	}
	p.changes = diffChanges(answer.Diff)
	w.logResult("%v", p.changes)
	after := p.before
	for _, c := range p.changes {
		if after[c.slot] != c.from {
			fail("preview is not against the target", "it shows %v, and %s has %q", c, target.name, after[c.slot])
		}
		after[c.slot] = c.to
	}
	checkResult(s, target, after)
	if len(p.changes) > 0 && p.token == "" {
		fail("preview refuses work that can land", "%+v", answer.Refusal)
	}
	return p
}

func checkConflicts(s *session, target *branch, paths []string) {
	for _, path := range paths {
		expected := false
		for slot := range slots {
			expected = expected || fileOf(slot) == path && s.work.expect(slot, target).conflict
		}
		if !expected {
			fail("false conflict", "the session's work in %s does not conflict with %s", path, target.name)
		}
	}
}

// checkResult checks the files that the target would have after a landing.
func checkResult(s *session, target *branch, after tree) {
	for slot, value := range after {
		expected := s.work.expect(slot, target)
		before := target.tip().tree[slot]
		if slices.Contains(expected.values, value) {
			continue
		}
		kind := "lands a change that is not its work"
		switch {
		case len(expected.values) == 0:
			kind = "missed conflict"
		case value == before:
			kind = "work left out"
		}
		fail(kind, "%s on %s goes from %q to %q; expected %v", slots[slot], target.name, before, value, expected)
	}
}

// previewForLater keeps a preview for the session's next landing, and compares the plain diff with it.
func (w *world) previewForLater() {
	s := w.pickSession()
	s.preview = w.fetchPreview(s, w.pickTarget())
	w.checkPlainDiff(s, s.preview)
}

// checkPlainDiff compares the diff with a preview for the base, and returns the diff's tree.
func (w *world) checkPlainDiff(s *session, p *preview) string {
	if p.target != w.main || len(p.conflicts) > 0 {
		return ""
	}
	diff := must(w.client.Diff(w.ctx, s.id, ""))
	if shown := diffChanges(diff); !slices.Equal(shown, p.changes) {
		fail("diff differs from preview", "the diff shows %v", shown)
	}
	return diff.Tree
}

func (w *world) land() {
	s := w.pickSession()
	target := w.pickTarget()
	request := api.NewLanding{Strategy: pick(w, []api.Strategy{api.Squash, api.Merge, api.Rebase})}
	withToken := w.chance(70)
	withDiff := w.chance(30)
	landsAnyway := w.chance(30)
	reviewed := s.preview
	s.preview = nil
	if reviewed != nil {
		target = reviewed.target
		withToken = true
	}
	current := w.fetchPreview(s, target)
	if withDiff {
		request.Tree = w.checkPlainDiff(s, current)
	}
	// The preview has been checked. Most users would not go on to a landing that it says will be refused.
	if current.token == "" && !landsAnyway {
		return
	}
	if reviewed == nil || reviewed.token == "" {
		reviewed = current
	}
	if target != w.main {
		request.Into = target.name
	}
	if withToken {
		request.Preview = reviewed.token
	}

	w.logf("%s lands on %s by %s", s.name, target.name, request.Strategy)
	if reviewed != current {
		w.logResult("with the token of step %d", reviewed.step)
	}
	event := w.requestLanding(s, request)
	switch result := event.Payload.(type) {
	case api.LandFailed:
		w.logResult("refused, %s", result.Reason)
		w.checkRefusal(result, reviewed, current)
		w.counts["refused as "+string(result.Reason)]++
	case api.LandSucceeded:
		w.checkLanded(reviewed, current)
		w.recordLanding(s, target, event.Seq)
		w.counts["landed"]++
	}
	w.checkFiles(s, "landing")
}

func (w *world) requestLanding(s *session, request api.NewLanding) (result api.Event) {
	cursor := must(w.client.Snapshot(w.ctx, s.id)).Cursor
	must(w.client.Land(w.ctx, s.id, request))
	w.await(s.id, cursor, func(event api.Event) bool {
		result = event
		return true
	}, "land.succeeded", "land.failed")
	return result
}

func (w *world) checkRefusal(refusal api.LandFailed, reviewed, current *preview) {
	if w.repo.commit(current.target.name).id != current.target.tip().id {
		fail("refused landing moved the target", "%s", refusal.Output)
	}
	var justified bool
	switch refusal.Reason {
	case api.LandConflict:
		justified = len(current.conflicts) > 0
	case api.LandEmpty:
		justified = len(current.conflicts) == 0 && len(current.changes) == 0
	case api.LandChanged: // A token also covers the session's files.
		justified = reviewed.files != current.files || !samePatch(reviewed, current)
	}
	if !justified {
		fail("wrongly refused as "+string(refusal.Reason), "%s", refusal.Output)
	}
}

// samePatch reports whether two previews make the same changes to the same files.
func samePatch(a, b *preview) bool {
	filesOfA := a.before.render()
	filesOfB := b.before.render()
	differs := func(c change) bool { return filesOfA[fileOf(c.slot)] != filesOfB[fileOf(c.slot)] }
	return len(b.conflicts) == 0 && slices.Equal(a.changes, b.changes) && !slices.ContainsFunc(a.changes, differs)
}

func (w *world) checkLanded(reviewed, current *preview) {
	target := current.target
	after := w.repo.tree(target.name)
	landed := changesBetween(current.before, after)
	w.logResult("%v", landed)
	if len(current.conflicts) > 0 || len(landed) == 0 || !slices.Equal(landed, current.changes) {
		fail("landing differs from preview", "%v landed", landed)
	}
	if !slices.Equal(landed, reviewed.changes) {
		fail("outdated token accepted", "%v was reviewed", reviewed.changes)
	}
	// Git would take such a commit as merged, and a later merge of it would then bring nothing.
	had := w.repo.ancestors(target.tip().id)
	for id := range w.repo.ancestors(target.name) {
		if w.foreign[id] && !had[id] {
			fail("lands a commit that is not its work", "%s joined the history of %s", id, target.name)
		}
	}
	if target == w.main && parseTree(readFiles(w.repo.dir)) != after {
		fail("checkout did not follow", "%q", readFiles(w.repo.dir))
	}
}

func (w *world) recordLanding(s *session, target *branch, seq int64) {
	added := w.readHistory(target.name, target.tip().id)
	last := added[len(added)-1]
	l := &landing{session: s.name, step: w.step, seq: seq, commit: last.id, commits: len(added), before: target.tip().tree, after: last.tree}
	s.work.recordLanding(l, target)
	for _, e := range added {
		e.landing = l
		e.landed = changesBetween(target.tip().tree, e.tree)
		target.history = append(target.history, e)
	}
	if len(added) > 1 {
		w.logResult("as %d commits", len(added))
	}
}
