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
)

func (w *Worker) rewind(ctx context.Context, s *session, task api.Task) {
	s.timeline.saving.Lock()
	defer s.timeline.saving.Unlock()
	kept, err := w.rewindFiles(ctx, s, task)
	if err != nil {
		w.finish(ctx, task, err, api.RewindFailed{Checkpoint: task.Rewind.Checkpoint, Error: err.Error()})
		return
	}
	rewound := api.Rewound{Kept: kept}
	if task.Rewind.Conversation != nil {
		if err := s.rewindConversation(ctx, task); err != nil {
			rewound.Notice = "the conversation did not go back: " + err.Error()
		}
		rewound.Conversation = rewound.Notice == ""
	}
	events := []api.Payload{rewound}
	if changes, err := inCheckout(s, func(c git.Worktree) (api.Changes, error) { return diff.Totals(ctx, c) }); err == nil {
		events = append(events, api.WorktreeChanged{Changes: changes})
	}
	w.finish(ctx, task, nil, events...)
	w.cueForecast(s, counted)
}

// rewindFiles changes nothing until the core has the checkpoint that undoes it.
// After a kill it saves the half-changed files too, and the core keeps to the first.
func (w *Worker) rewindFiles(ctx context.Context, s *session, task api.Task) (kept []string, _ error) {
	to := task.Rewind.Files
	rec, _ := s.current()
	if rec.Checkout == nil {
		return nil, errNoGit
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
		err = w.progress(ctx, task, before, api.RewindStarted{})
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
	if err := w.sync(ctx, s); err != nil {
		return nil, cutShort(err, before.Saved)
	}
	return kept, nil
}

func cutShort(cause error, before api.Saved) error {
	return api.Conflict(api.CodeRewindCutShort, "the rewind stopped partway: %s", api.AsProblem(cause).Detail).
		WithHint("fix that and rewind again; the files as they were are in commit %.12s, a checkpoint", before.Commit)
}

// rewindConversation leaves an agent that does not run to its next start.
func (s *session) rewindConversation(ctx context.Context, task api.Task) error {
	_, r := s.current()
	if r == nil {
		return nil
	}
	err := r.runtime.Instruct(ctx, s.id, api.Instruction{ID: task.ID, Rewind: &task.Rewind.Conversation.Mark})
	if errors.Is(err, runtime.ErrGone) {
		return nil
	}
	return err
}
