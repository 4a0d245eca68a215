package beads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// renewInterval is short enough that one renewal can fail. bd lets a claim expire five
	// minutes after its last renewal.
	renewInterval = 2 * time.Minute
	// busyTimeout is how long a bead task retries a busy database. It is short, because the session's other tasks wait meanwhile.
	busyTimeout = 45 * time.Second
)

var busyRetry = retry.Policy{First: 250 * time.Millisecond, Max: time.Second}

// Assignment is a bead that a starting session may claim.
type Assignment struct {
	bd.Bead
	db   *bd.Database
	repo string
}

// FindAssignment finds the bead of a start task, and makes sure that the session may claim it. It returns nil for a session without a bead.
func (f *Feature) FindAssignment(ctx context.Context, task api.Task) (*Assignment, error) {
	if task.Start.Bead == "" {
		return nil, nil
	}
	db, top, err := f.findDatabase(ctx, task.Start.Repo)
	if err != nil {
		return nil, err
	}
	bead, err := db.ReadIfClaimable(ctx, task.Start.Bead, claimantOf(task.SessionID, task.Start.Race), task.Start.Claimed)
	if err != nil {
		return nil, err
	}
	return &Assignment{Bead: bead, db: db, repo: top}, nil
}

// Claim claims a bead for a start task and reports that. It returns the bead's text as the agent's first message,
// or "" if an earlier run has sent that text or the program takes no messages. If the start fails after this, the core
// queues a task to release the bead.
func (f *Feature) Claim(ctx context.Context, s *session.Session, task api.Task, bead *Assignment, program agent.Spec) (brief string, _ error) {
	if !bead.IsClosed() {
		intent := func(r *record) {
			r.Bead = bead.ID
			r.Race = task.Start.Race
			r.HasClaim = true
		}
		claim := func() error { return bead.db.Claim(ctx, bead.ID, claimantOf(s.ID, task.Start.Race)) }
		if err := writeBead(s, intent, claim); err != nil {
			return "", err
		}
	}
	if !task.Start.Briefed && !program.Plain {
		brief = bead.Brief(task.Start.Note)
	}
	err := f.Reporter.Progress(ctx, task, api.BeadAssigned{Assignment: bead.Assignment, Repo: bead.repo, Brief: brief})
	f.ScheduleScan(ctx, s)
	return brief, err
}

// writeBead first saves in the record what a write to the bead is about to do, and then makes the write.
func writeBead(s *session.Session, intent func(*record), write func() error) error {
	st := stateOf(s)
	st.writing.Lock()
	defer st.writing.Unlock()
	if err := updateRecord(s, intent); err != nil {
		return err
	}
	return write()
}

// renewLeases keeps renewing each claim that a session has on a bead, so that it does not expire, whether
// or not the session is running.
func (f *Feature) renewLeases(ctx context.Context) {
	for {
		for _, s := range f.Sessions.Loaded() {
			report.LogFailure(ctx, "renew a bead's lease", f.renewLease(ctx, s), "session", s.ID)
		}
		if !retry.Sleep(ctx, renewInterval) {
			return
		}
	}
}

func (f *Feature) renewLease(ctx context.Context, s *session.Session) error {
	st := stateOf(s)
	if !st.writing.TryLock() {
		return nil // The bead is being claimed, closed or released.
	}
	defer st.writing.Unlock()
	rec := recordOf(s)
	if !rec.HasClaim {
		return nil
	}
	held, err := f.databases.At(rec.Dir).Renew(ctx, rec.Bead, claimantOf(s.ID, rec.Race))
	return errors.Join(err, updateRecord(s, func(r *record) { r.HasClaim = held }))
}

// closeOrRelease performs a bead task. It closes the bead if the task has a reason for closing (CloseAs), and otherwise
// releases the claim. If bd fails, the task still succeeds, and raises an alert with the command to run by hand.
func (f *Feature) closeOrRelease(ctx context.Context, s *session.Session, task api.Task) {
	rec := recordOf(s)
	if rec.Bead == "" {
		f.Reporter.Finish(ctx, task, nil) // The start failed before it claimed the bead.
		return
	}
	db := f.databases.At(rec.Dir)
	claimant := claimantOf(s.ID, rec.Race)
	closing := closesBead(task)
	write := func() error {
		if closing {
			return db.Close(ctx, rec.Bead, claimant, task.Bead.CloseAs)
		}
		if err := db.Release(ctx, rec.Bead, claimant); err != nil {
			return err // The record still shows the claim, so removing the session tries again.
		}
		return updateRecord(s, func(r *record) { r.HasClaim = false })
	}
	// The record forgets the claim before a close. If the close fails, the bead is then never released, so no other
	// session repeats work that has landed.
	intent := func(r *record) { r.HasClaim = r.HasClaim && !closing }
	err := writeBead(s, intent, func() error { return retryWhileBusy(ctx, write) })
	f.ScheduleScan(ctx, s)
	if err != nil {
		f.Reporter.Finish(ctx, task, nil, failureAlert(task, rec.Bead, claimant, err))
		return
	}
	f.Reporter.Finish(ctx, task, nil)
}

// closesBead reports whether a bead task closes its bead. A task without a reason for closing releases the bead.
func closesBead(task api.Task) bool { return task.Bead.CloseAs != "" }

func retryWhileBusy(ctx context.Context, write func() error) error {
	deadline := time.Now().Add(busyTimeout)
	isTemporary := func(err error) bool { return bd.IsBusy(err) && time.Now().Before(deadline) }
	return busyRetry.Do(ctx, isTemporary, write)
}

func failureAlert(task api.Task, bead, claimant string, cause error) api.EscalationOpened {
	verb := "release"
	command := fmt.Sprintf("bd unclaim %s --if-assignee %s", bead, claimant)
	if closesBead(task) {
		verb = "close"
		command = fmt.Sprintf("bd close %s --force", bead)
	}
	return api.EscalationOpened{Request: api.Request{
		ID:     fmt.Sprintf("%s-bead-%d", task.SessionID, task.ID),
		Kind:   api.Alert,
		Cause:  api.CauseBead,
		Title:  fmt.Sprintf("Could not %s %s", verb, bead),
		Detail: fmt.Sprintf("%s\nTo %s it yourself, run: %s", api.AsProblem(cause).Detail, verb, command),
	}}
}

// ReleaseForRemoval releases the bead of a session that is being removed. A removed session can't
// have an alert, so if bd fails, the removal is refused, unless the user forces it.
func (f *Feature) ReleaseForRemoval(ctx context.Context, s *session.Session, options api.RemoveOptions) error {
	st := stateOf(s)
	st.writing.Lock()
	defer st.writing.Unlock()
	if rec := recordOf(s); rec.HasClaim && !options.KeepBead {
		err := f.databases.At(rec.Dir).Release(ctx, rec.Bead, claimantOf(s.ID, rec.Race))
		if err != nil && !options.Force {
			return api.Conflict(api.CodeBeadHeld, "can't release %s: %s", rec.Bead, api.AsProblem(err).Detail).
				WithHint("try again once bd works, or run `andon rm --force %s`, which leaves the bead claimed", s.ID)
		}
		report.LogFailure(ctx, "release a bead", err, "bead", rec.Bead)
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.record = record{}
	st.removed = true
	return nil
}
