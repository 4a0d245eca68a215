package workmodel_test

import (
	"slices"

	"github.com/andon/andon/api"
)

// checkpoint is one of Andon's checkpoints, with the session as it was then.
type checkpoint struct {
	api.Checkpoint
	step int
	work work
}

func (w *world) checkpoint() { w.takeCheckpoint(w.pickSession()) }

func (w *world) takeCheckpoint(s *session) {
	w.logf("%s gets a checkpoint", s.name)
	saved := must(w.client.Checkpoint(w.ctx, s.id))
	w.logResult("number %d", saved.Number)
	w.rememberCheckpoint(s, saved)
}

func (w *world) rememberCheckpoint(s *session, saved api.Checkpoint) {
	c := checkpoint{Checkpoint: saved, step: w.step, work: s.work}
	// If the files have not changed, a request returns an earlier checkpoint, which may be from before a landing.
	c.work.landings = slices.DeleteFunc(slices.Clone(c.work.landings), func(l *landing) bool { return l.session == s.name && l.seq > saved.Seq })
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(earlier checkpoint) bool { return earlier.ID == saved.ID })
	s.checkpoints = append(s.checkpoints, c)
}

func (w *world) rewind() {
	s := w.pickSession()
	if len(s.checkpoints) == 0 {
		w.takeCheckpoint(s)
		return
	}
	to := pick(w, s.checkpoints)
	w.logf("%s rewinds to the checkpoint of step %d: its files get %v", s.name, to.step, changesBetween(s.work.files, to.work.files))
	undo := checkpoint{step: w.step, work: s.work}
	undo.ID = must(w.client.Rewind(w.ctx, s.id, to.ID)).Undo
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(earlier checkpoint) bool { return earlier.ID == undo.ID })
	s.checkpoints = append(s.checkpoints, undo)
	s.work = to.work
	w.checkFiles(s, "rewind")

	// An edit that is back in the files no longer needs to be kept, because the session may overwrite it again.
	inFiles := func(e *edit) bool { return s.work.files[e.slot] == e.to }
	s.rewoundAway = slices.DeleteFunc(slices.Concat(s.rewoundAway, undo.work.ownValues()), inFiles)
	w.checkReachable(s.rewoundAway, "rewind")
	w.counts["rewinds"]++
}

// fork starts from an earlier checkpoint, or from the files as they are.
func (w *world) fork() {
	if len(w.sessions) == maxSessions {
		return
	}
	origin := w.pickSession()
	from := checkpoint{step: w.step, work: origin.work}
	if w.chance(50) && len(origin.checkpoints) > 0 {
		from = pick(w, origin.checkpoints)
	}
	s := w.newSession(from.work.fork())
	w.logf("%s forks from %s as of step %d", s.name, origin.name, from.step)
	s.id = must(w.client.Fork(w.ctx, origin.id, api.NewFork{Checkpoint: from.ID})).ID
	w.awaitExit(s, "", "fork")
	w.counts["forks"]++
}
