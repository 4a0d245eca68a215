package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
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
	repo, err := l.machine.FindRepo(ctx, work.Repo)
	if err != nil {
		return err
	}
	db, err := l.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return err
	}
	bead, err := db.Check(ctx, work.Bead, claimant(l.session.ID, work.Race), work.Claimed)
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
		err := writeBead(s, func(r *beadRecord) { r.Bead, r.Race, r.Held = l.bead.ID, work.Race, true }, func() error {
			return l.bead.db.Claim(ctx, l.bead.ID, claimant(s.ID, work.Race))
		})
		if err != nil {
			return err
		}
	}
	assigned := api.BeadAssigned{Assignment: l.bead.Assignment, Repo: l.bead.repo}
	if !work.Briefed && !l.agent.Plain {
		assigned.Brief = l.bead.Brief(work.Note)
		if slices.Contains(l.runtime.Capabilities(), api.CanInput) {
			l.spec.Agent.Prompt = &api.Delivery{MessageID: api.BriefID(s.ID), Text: assigned.Brief, Handover: true}
		}
	}
	defer l.oweLook(ctx, s)
	return l.reporter.Progress(ctx, l.task, assigned)
}

// writeBead saves what a write is about to do, and then makes it.
func writeBead(s *session.Session, intent func(*beadRecord), write func() error) error {
	stateOf(s).beads.writing.Lock()
	defer stateOf(s).beads.writing.Unlock()
	if err := updateBeads(s, intent); err != nil {
		return err
	}
	return write()
}

// settleBead closes or releases a session's bead, and gives an alert if it can't.
func (w *Worker) settleBead(ctx context.Context, s *session.Session, task api.Task) []api.Payload {
	rec, work := currentBeads(s), task.Bead
	if rec.Bead == "" {
		return nil // It never came to a claim.
	}
	db, actor := w.beads.At(rec.Dir), claimant(s.ID, rec.Race)
	verb, byHand := "release", fmt.Sprintf("bd unclaim %s --if-assignee %s", rec.Bead, actor)
	settle := func() error {
		if err := db.Release(ctx, rec.Bead, actor); err != nil {
			return err // It is still held, so a removal tries again.
		}
		return updateBeads(s, func(r *beadRecord) { r.Held = false })
	}
	if work.CloseAs != "" {
		verb, byHand = "close", fmt.Sprintf("bd close %s --force", rec.Bead)
		settle = func() error { return db.Close(ctx, rec.Bead, actor, work.CloseAs) }
	}
	// Landed work must not be done over, so a bead that fails to close is never released.
	err := writeBead(s, func(r *beadRecord) { r.Held = r.Held && work.CloseAs == "" }, func() error {
		for giveUp := time.Now().Add(settlePatience); ; {
			if err := settle(); !bd.IsAway(err) || time.Now().After(giveUp) || !retry.Sleep(ctx, time.Second) {
				return err
			}
		}
	})
	w.oweLook(ctx, s)
	if err == nil {
		return nil
	}
	return []api.Payload{api.EscalationOpened{Request: api.Request{
		ID:     fmt.Sprintf("%s-bead-%d", s.ID, task.ID),
		Kind:   api.Alert,
		Cause:  api.CauseBead,
		Title:  fmt.Sprintf("Could not %s %s", verb, rec.Bead),
		Detail: fmt.Sprintf("%s\nTo %s it yourself, run: %s", api.AsProblem(err).Detail, verb, byHand),
	}}}
}

// leaveBeads releases the bead of a session that is being removed. There will be
// no session to raise an alert on, so only force goes on without bd.
func (w *Worker) leaveBeads(ctx context.Context, s *session.Session, options api.RemoveOptions) error {
	stateOf(s).beads.writing.Lock()
	defer stateOf(s).beads.writing.Unlock()
	if rec := currentBeads(s); rec.Held && !options.KeepBead {
		err := w.beads.At(rec.Dir).Release(ctx, rec.Bead, claimant(s.ID, rec.Race))
		if err != nil && !options.Force {
			return api.Conflict(api.CodeBeadHeld, "can't release %s: %s", rec.Bead, api.AsProblem(err).Detail).
				WithHint("try again once bd works, or run `andon rm --force %s`, which leaves the bead claimed", s.ID)
		}
		report.LogFailure(ctx, "release a bead", err, "bead", rec.Bead)
	}
	stateOf(s).beads.mu.Lock()
	defer stateOf(s).beads.mu.Unlock()
	stateOf(s).beads.record, stateOf(s).beads.removed = beadRecord{}, true
	return nil
}

// keepLeases renews the lease of each bead that a session holds, whether or not
// it runs. First it takes up what an earlier life left.
func (w *Worker) keepLeases(ctx context.Context) {
	folders, _ := os.ReadDir(w.Host.SessionDir("")) // There are none at first.
	for _, folder := range folders {
		left := &session.Session{ID: folder.Name(), Dir: w.Host.SessionDir(folder.Name())}
		if loadBeads(left) != nil || !stateOf(left).beads.record.Held && !stateOf(left).beads.record.Untold {
			continue
		}
		if s, err := w.sessions.Open(left.ID); err == nil && currentBeads(s).Untold {
			w.look(ctx, s)
		}
	}
	for live := true; live; live = retry.Sleep(ctx, renewEvery) {
		for _, s := range w.sessions.Loaded() {
			report.LogFailure(ctx, "renew a bead's lease", w.renewLease(ctx, s), "session", s.ID)
		}
	}
}

func (w *Worker) renewLease(ctx context.Context, s *session.Session) error {
	if !stateOf(s).beads.writing.TryLock() {
		return nil // It is being claimed or settled.
	}
	defer stateOf(s).beads.writing.Unlock()
	rec := currentBeads(s)
	if !rec.Held {
		return nil
	}
	held, err := w.beads.At(rec.Dir).Renew(ctx, rec.Bead, claimant(s.ID, rec.Race))
	return errors.Join(err, updateBeads(s, func(r *beadRecord) { r.Held = held }))
}
