package worker

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

func (w *Worker) rewind(ctx context.Context, s *session.Session, task api.Task) {
	stateOf(s).timeline.saving.Lock()
	defer stateOf(s).timeline.saving.Unlock()
	kept, err := w.rewindFiles(ctx, s, task)
	if err != nil {
		w.reporter.Finish(ctx, task, err, api.RewindFailed{Checkpoint: task.Rewind.Checkpoint, Error: err.Error()})
		return
	}
	rewound := api.Rewound{Kept: kept}
	if task.Rewind.Conversation != nil {
		if err := rewindConversation(s, ctx, task); err != nil {
			rewound.Notice = "the conversation did not go back: " + err.Error()
		}
		rewound.Conversation = rewound.Notice == ""
	}
	events := []api.Payload{rewound}
	if changes, err := inCheckout(s, func(c git.Worktree) (api.Changes, error) { return diff.Totals(ctx, c) }); err == nil {
		events = append(events, api.WorktreeChanged{Changes: changes})
	}
	w.reporter.Finish(ctx, task, nil, events...)
	w.cueForecast(s, counted)
}

// rewindFiles changes nothing until the core has the checkpoint that undoes it.
// After a kill it saves the half-changed files too, and the core keeps to the first.
func (w *Worker) rewindFiles(ctx context.Context, s *session.Session, task api.Task) (kept []string, _ error) {
	to := task.Rewind.Files
	rec, _ := s.Current()
	if rec.Checkout == nil {
		return nil, session.ErrNoGit
	}
	before, err := w.save(ctx, s, api.BeforeRewind)
	if err == nil {
		err = checkpoint.CheckRewind(ctx, *rec.Checkout, to.Commit) // Only now is a sandbox's half-done rebase known here.
	}
	var work checkpoint.BranchRewind
	if err == nil {
		work, err = checkpoint.PlanBranchRewind(ctx, *rec.Checkout, before.Saved, to)
	}
	if err == nil {
		err = w.reporter.Progress(ctx, task, before, api.RewindStarted{})
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, saveLimit) // Until it ends, the session can't even be stopped.
	defer cancel()
	kept, err = checkpoint.Rewind(ctx, *rec.Checkout, before.Saved, to)
	if errors.Is(err, gitcmd.ErrPartlyWritten) {
		return nil, cutShort(err, before.Saved)
	}
	if err != nil {
		return nil, err
	}
	if err := work.Apply(ctx); err != nil {
		// The files alone would look like a revert of what the branch has taken in.
		if _, stuck := checkpoint.Rewind(ctx, *rec.Checkout, to, before.Saved); stuck != nil {
			return nil, cutShort(err, before.Saved)
		}
		return nil, err
	}
	if err := w.machine.Sync(ctx, s); err != nil {
		return nil, cutShort(err, before.Saved)
	}
	return kept, nil
}

func cutShort(cause error, before api.Saved) error {
	return api.Conflict(api.CodeRewindCutShort, "the rewind stopped partway: %s", api.AsProblem(cause).Detail).
		WithHint("fix that and rewind again; the files as they were are in commit %.12s, a checkpoint", before.Commit)
}

// rewindConversation leaves an agent that does not run to its next start.
func rewindConversation(s *session.Session, ctx context.Context, task api.Task) error {
	_, r := s.Current()
	if r == nil {
		return nil
	}
	err := r.Runtime.Instruct(ctx, s.ID, api.Instruction{ID: task.ID, Rewind: &task.Rewind.Conversation.Mark})
	if errors.Is(err, runtime.ErrGone) {
		return nil
	}
	return err
}
