package core

import (
	"context"

	"github.com/andon/andon/api"
)

// refuseHalfDone refuses to fork or rewind to a checkpoint that was made in the middle of a git operation.
// It has the files but not git's state, so conflict markers and others' changes would pass for finished work.
func (c *Core) refuseHalfDone(ctx context.Context, id string, at api.Checkpoint) error {
	if at.HalfDone == "" {
		return nil
	}
	problem := api.Conflict(api.CodeHalfDone, "checkpoint %d was made during a half-done %s, which can't be restored", at.Number, at.HalfDone)
	earlier := at
	for earlier.HalfDone != "" && earlier.Previous != "" {
		var err error
		earlier, err = c.checkpoint(ctx, id, earlier.Previous)
		if err != nil {
			return err
		}
	}
	if earlier.HalfDone != "" {
		return problem.WithHint("use a checkpoint that is made after it has been finished or aborted")
	}
	return problem.WithHint("use checkpoint %d, the last one before it began, or one that is made after it has been finished or aborted", earlier.Number)
}
