package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/beads/bd"
)

const (
	// renewEvery leaves room to miss one renewal of a lease of five minutes.
	renewEvery = 2 * time.Minute
	// settlePatience is short, because the session's other tasks wait meanwhile.
	settlePatience = 45 * time.Second
)

// assignment is a bead that a launch has checked, and is yet to claim.
type assignment struct {
	bd.Bead
	db   *bd.Database
	repo string
}

// checkBead finds the session's bead, if it has one, and makes sure that it can be had.
func (l *launch) checkBead(ctx context.Context) error {
	work := l.task.Start
	if work.Bead == "" {
		return nil
	}
	if api.IsGitURL(work.Repo) {
		return errBeadsInURL
	}
	repo, err := l.findRepo(ctx, work.Repo)
	if err != nil {
		return err
	}
	db, err := l.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return err
	}
	bead, err := db.Check(ctx, work.Bead, claimant(l.session.id, work.Race), work.Claimed)
	l.bead = &assignment{Bead: bead, db: db, repo: repo.Repo}
	return err
}

// title is what the branch is named for.
func (l *launch) title() string {
	if l.bead != nil && l.task.Start.Untitled {
		return l.bead.ID + " " + l.bead.Title
	}
	return l.task.Start.Title
}

// claimBead takes the bead, and makes its text the agent's first message. If the
// start fails from here on, the core asks for the bead to be released.
func (l *launch) claimBead(ctx context.Context) error {
	s, work := l.session, l.task.Start
	if l.bead == nil {
		return nil
	}
	if !l.bead.IsClosed() {
		err := s.writeBead(func(r *beadRecord) { r.Bead, r.Race, r.Held = l.bead.ID, work.Race, true }, func() error {
			return l.bead.db.Claim(ctx, l.bead.ID, claimant(s.id, work.Race))
		})
		if err != nil {
			return err
		}
	}
	assigned := api.BeadAssigned{Assignment: l.bead.Assignment, Repo: l.bead.repo}
	if !work.Briefed && !l.agent.Plain {
		assigned.Brief = l.bead.Brief(work.Note)
		if slices.Contains(l.runtime.Capabilities(), api.CanInput) {
			l.spec.Agent.Prompt = &api.Delivery{MessageID: api.BriefID(s.id), Text: assigned.Brief, Handover: true}
		}
	}
	defer l.oweLook(ctx, s)
	return l.progress(ctx, l.task, assigned)
}

// writeBead saves what a write is about to do, and then makes it.
func (s *session) writeBead(intent func(*beadRecord), write func() error) error {
	s.beads.writing.Lock()
	defer s.beads.writing.Unlock()
	if err := s.updateBeads(intent); err != nil {
		return err
	}
	return write()
}

// settleBead closes or releases a session's bead, and gives an alert if it can't.
func (w *Worker) settleBead(ctx context.Context, s *session, task api.Task) []api.Payload {
	rec, work := s.currentBeads(), task.Bead
	if rec.Bead == "" {
		return nil // It never came to a claim.
	}
	db, actor := w.beads.At(rec.Dir), claimant(s.id, rec.Race)
	verb, byHand := "release", fmt.Sprintf("bd unclaim %s --if-assignee %s", rec.Bead, actor)
	settle := func() error {
		if err := db.Release(ctx, rec.Bead, actor); err != nil {
			return err // It is still held, so a removal tries again.
		}
		return s.updateBeads(func(r *beadRecord) { r.Held = false })
	}
	if work.CloseAs != "" {
		verb, byHand = "close", fmt.Sprintf("bd close %s --force", rec.Bead)
		settle = func() error { return db.Close(ctx, rec.Bead, actor, work.CloseAs) }
	}
	// Landed work must not be done over, so a bead that fails to close is never released.
	err := s.writeBead(func(r *beadRecord) { r.Held = r.Held && work.CloseAs == "" }, func() error {
		for giveUp := time.Now().Add(settlePatience); ; {
			if err := settle(); !bd.IsAway(err) || time.Now().After(giveUp) || !pause(ctx, time.Second) {
				return err
			}
		}
	})
	w.oweLook(ctx, s)
	if err == nil {
		return nil
	}
	return []api.Payload{api.EscalationOpened{Request: api.Request{
		ID:     fmt.Sprintf("%s-bead-%d", s.id, task.ID),
		Kind:   api.Alert,
		Cause:  api.CauseBead,
		Title:  fmt.Sprintf("Could not %s %s", verb, rec.Bead),
		Detail: fmt.Sprintf("%s\nTo %s it yourself, run: %s", api.AsProblem(err).Detail, verb, byHand),
	}}}
}

// leaveBeads releases the bead of a session that is being removed. There will be
// no session to raise an alert on, so only force goes on without bd.
func (w *Worker) leaveBeads(ctx context.Context, s *session, options api.RemoveOptions) error {
	s.beads.writing.Lock()
	defer s.beads.writing.Unlock()
	if rec := s.currentBeads(); rec.Held && !options.KeepBead {
		err := w.beads.At(rec.Dir).Release(ctx, rec.Bead, claimant(s.id, rec.Race))
		if err != nil && !options.Force {
			return api.Conflict(api.CodeBeadHeld, "can't release %s: %s", rec.Bead, api.AsProblem(err).Detail).
				WithHint("try again once bd works, or run `andon rm --force %s`, which leaves the bead claimed", s.id)
		}
		logFailure(ctx, "release a bead", err, "bead", rec.Bead)
	}
	s.beads.mu.Lock()
	defer s.beads.mu.Unlock()
	s.beads.record, s.beads.removed = beadRecord{}, true
	return nil
}

// keepLeases renews the lease of each bead that a session holds, whether or not
// it runs. First it takes up what an earlier life left.
func (w *Worker) keepLeases(ctx context.Context) {
	folders, _ := os.ReadDir(w.Host.SessionDir("")) // There are none at first.
	for _, folder := range folders {
		left := &session{id: folder.Name(), dir: w.Host.SessionDir(folder.Name())}
		if left.loadBeads() != nil || !left.beads.record.Held && !left.beads.record.Untold {
			continue
		}
		if s, err := w.session(left.id); err == nil && s.currentBeads().Untold {
			w.look(ctx, s)
		}
	}
	for live := true; live; live = pause(ctx, renewEvery) {
		w.mu.Lock()
		sessions := slices.Collect(maps.Values(w.sessions))
		w.mu.Unlock()
		for _, s := range sessions {
			logFailure(ctx, "renew a bead's lease", w.renewLease(ctx, s), "session", s.id)
		}
	}
}

func (w *Worker) renewLease(ctx context.Context, s *session) error {
	if !s.beads.writing.TryLock() {
		return nil // It is being claimed or settled.
	}
	defer s.beads.writing.Unlock()
	rec := s.currentBeads()
	if !rec.Held {
		return nil
	}
	held, err := w.beads.At(rec.Dir).Renew(ctx, rec.Bead, claimant(s.id, rec.Race))
	return errors.Join(err, s.updateBeads(func(r *beadRecord) { r.Held = held }))
}
