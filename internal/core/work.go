package core

import (
	"context"
	"crypto/sha256"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

const jobSuffixLength = 8

// StartJob queues a command to run in a session's worktree.
func (c *Core) StartJob(ctx context.Context, caller Caller, id string, request api.NewJob) (api.Job, error) {
	return once(ctx, c, caller, []any{id, request}, func(tx *store.Tx) (api.Job, error) {
		jobID := id + "-" + newID(jobSuffixLength)
		_, err := decide(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.StartJob(jobID, request.Command)
		})
		if err != nil {
			return api.Job{}, err
		}
		return tx.Job(jobID)
	})
}

// Job reads a job, with its output from an offset or, given a negative one, the
// end of it. The state is read first, so a finished job's output is whole.
func (c *Core) Job(ctx context.Context, id, jobID string, offset int64) (api.Job, error) {
	job, err := store.Read(ctx, c.store, func(v store.View) (api.Job, error) { return v.Job(jobID) })
	if err == nil && job.SessionID != id {
		err = api.NotFound(api.CodeUnknownJob, "session %.60q has no job %q", id, jobID)
	}
	if err != nil {
		return api.Job{}, err
	}
	job.JobOutput, err = c.JobOutput(ctx, id, jobID, offset)
	if api.HasCode(err, api.CodeNotStarted) {
		return job, nil
	}
	return job, err
}

// WriteFile replaces a file in a session's worktree.
func (c *Core) WriteFile(ctx context.Context, caller Caller, id, path string, content []byte) error {
	return c.onceLive(ctx, caller, []any{id, path, sha256.Sum256(content)},
		func() error { return c.Relay.WriteFile(ctx, id, path, content) },
		func(tx *store.Tx) error {
			_, err := tx.Append(id, caller.Actor, api.FileWritten{Path: path, Length: len(content)})
			return err
		})
}
