package checkpoint

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// rewind performs a rewind task. It puts back the files first, and then the conversation if that was asked for.
func (f *Feature) rewind(ctx context.Context, s *session.Session, task api.Task) {
	st := stateOf(s)
	st.saving.Lock()
	defer st.saving.Unlock()
	kept, err := f.rewindFiles(ctx, s, task)
	if err != nil {
		f.Reporter.Finish(ctx, task, err, api.RewindFailed{Checkpoint: task.Rewind.Checkpoint, Error: err.Error()})
		return
	}
	rewound := api.Rewound{Kept: kept}
	if task.Rewind.Conversation != nil {
		if err := rewindConversation(ctx, s, task); err != nil {
			rewound.Notice = "the conversation did not go back: " + err.Error()
		} else {
			rewound.Conversation = true
		}
	}
	events := []api.Payload{rewound}
	if totals, err := session.InCheckout(ctx, s, diff.Totals); err == nil {
		events = append(events, api.WorktreeChanged{Changes: totals})
	}
	f.Reporter.Finish(ctx, task, nil, events...)
	f.forecast.FilesWereRead(s)
}

// rewindFiles changes nothing until the core has a checkpoint with which to undo the rewind. If the task is repeated
// after a kill, it saves the half-changed files too, and the core keeps using the first checkpoint.
func (f *Feature) rewindFiles(ctx context.Context, s *session.Session, task api.Task) (kept []string, _ error) {
	target := task.Rewind.Files
	checkout := s.Record().Checkout
	if checkout == nil {
		return nil, session.ErrNoGit
	}
	before, err := f.save(ctx, s, api.BeforeRewind)
	if err != nil {
		return nil, err
	}
	// This comes after the save, because the save syncs the files, and only then is an unfinished
	// rebase in a sandbox visible here.
	if err := gitcheckpoint.CheckRewind(ctx, *checkout, target.Commit); err != nil {
		return nil, err
	}
	branch, err := gitcheckpoint.PlanBranchRewind(ctx, *checkout, before.Saved, target)
	if err != nil {
		return nil, err
	}
	if err := f.Reporter.Progress(ctx, task, before, api.RewindStarted{}); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, saveTimeout) // The session can't even be stopped until the rewind ends.
	defer cancel()
	kept, err = gitcheckpoint.Rewind(ctx, *checkout, before.Saved, target)
	if errors.Is(err, gitcmd.ErrPartlyWritten) {
		return nil, errPartialRewind(err, before.Saved)
	}
	if err != nil {
		return nil, err
	}
	if err := branch.Apply(ctx); err != nil {
		// Undo the rewind of the files. If only the files went back and the branch did not, the session would seem to
		// revert what the branch has merged.
		if _, undoErr := gitcheckpoint.Rewind(ctx, *checkout, target, before.Saved); undoErr != nil {
			return nil, errPartialRewind(err, before.Saved)
		}
		return nil, err
	}
	if err := f.Machine.Sync(ctx, s); err != nil {
		return nil, errPartialRewind(err, before.Saved)
	}
	return kept, nil
}

func errPartialRewind(cause error, before api.Saved) error {
	return api.Conflict(api.CodeRewindCutShort, "the rewind stopped partway: %s", api.AsProblem(cause).Detail).
		WithHint("fix that and rewind again; the files as they were are in commit %.12s, a checkpoint", before.Commit)
}

// rewindConversation does nothing if the agent is not running. Its next start then rewinds the conversation.
func rewindConversation(ctx context.Context, s *session.Session, task api.Task) error {
	run := s.Run()
	if run == nil {
		return nil
	}
	err := run.Runtime.Instruct(ctx, s.ID, api.Instruction{ID: task.ID, Rewind: &task.Rewind.Conversation.Mark})
	if errors.Is(err, runtime.ErrGone) {
		return nil
	}
	return err
}
