package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// receiptLife is far longer than a core takes to hand a removal out again.
const receiptLife = 7 * 24 * time.Hour

func (w *Worker) receiptDir() string { return filepath.Join(w.Host.DataDir, "removals") }

// sweepReceipts drops those that a kill left just after the core had heard.
func (w *Worker) sweepReceipts(now time.Time) (err error) {
	receipts, _ := os.ReadDir(w.receiptDir()) // There are none at first.
	for _, receipt := range receipts {
		if info, statErr := receipt.Info(); statErr == nil && now.Sub(info.ModTime()) > receiptLife {
			err = errors.Join(err, os.RemoveAll(filepath.Join(w.receiptDir(), receipt.Name())))
		}
	}
	return err
}

// remove takes a session away, and reports where its work went. Once its folder
// is gone only a receipt can tell that, so one is kept until the core knows.
func (w *Worker) remove(ctx context.Context, s *session.Session, task api.Task) {
	receipt := filepath.Join(w.receiptDir(), s.ID+".json")
	var removal api.Removal
	// A session with a record may have been resumed since a removal that failed at its last step.
	if rec, _ := s.Current(); rec.Dir != "" || jsonfile.Read(receipt, &removal) != nil {
		var err error
		removal, err = w.removeWork(ctx, s, *task.Remove)
		if err != nil {
			w.reporter.Finish(ctx, task, err)
			return
		}
		// A removal must work on a full disk.
		report.LogFailure(ctx, "keep a removal's receipt", session.WriteJSON(receipt, removal), "session", s.ID)
	}
	w.sessions.Forget(s.ID)
	if err := os.RemoveAll(s.Dir); err != nil {
		w.reporter.Finish(ctx, task, err)
	} else if w.reporter.Finish(ctx, task, nil, api.SessionRemoved{Removal: removal}) {
		report.LogFailure(ctx, "drop a removal's receipt", os.RemoveAll(receipt), "session", s.ID)
	}
}

// removeWork takes away all but the session's own folder. Repeated, it gives the same answer.
func (w *Worker) removeWork(ctx context.Context, s *session.Session, options api.RemoveOptions) (removal api.Removal, err error) {
	if running := runningJobs(s); len(running) > 0 && !options.Force {
		return removal, api.Conflict(api.CodeJobRunning, "a command is still running in the worktree").
			WithHint("wait for it, or remove the session with --force, which ends it")
	}
	if err := stopJobs(s, ctx); err != nil {
		return removal, err
	}
	if err := w.leaveSandbox(ctx, s, options.Force); err != nil {
		return removal, err
	}
	if options.Force {
		w.saveBefore(ctx, s, api.BeforeRemoval) // If this fails, the trash still has the work.
	}
	s.Files.Lock()
	defer s.Files.Unlock()
	if rec, _ := s.Current(); rec.Checkout != nil {
		removal, err = remove.Worktree(ctx, *rec.Checkout, options, w.trashDir())
		if err != nil {
			return removal, err
		}
		defer w.forecaster.cue(rec, removed)
	}
	if err := w.leaveBeads(ctx, s, options); err != nil {
		return removal, err
	}
	// Whoever still has the handle must not bring the folder back.
	s.MarkRemoved()
	return removal, nil
}
