package core

import (
	"context"
	"crypto/sha256"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/relay"
	"github.com/andon/andon/internal/core/store"
)

// Work has the requests on a session's files and terminal that need both a live call to the worker and
// the store. Requests that need only the live call are methods of relay.Relay.
type Work struct {
	db    *store.Store
	relay *relay.Relay
}

// Status returns the state of a session's work. The git status comes from
// the worker, and the rest from the store, so that it never waits for bd.
func (w *Work) Status(ctx context.Context, sessionID string) (api.WorkStatus, error) {
	worker, err := w.relay.WorkerOf(ctx, sessionID)
	if err != nil {
		return api.WorkStatus{}, err
	}
	status, err := worker.Status(ctx, sessionID)
	if err != nil {
		return status, err
	}
	return store.Read(ctx, w.db, func(v store.View) (api.WorkStatus, error) {
		s, err := v.Sessions().Get(sessionID)
		if err != nil {
			return status, err
		}
		status.Assignment = s.Assignment
		status.Conflicts = s.Conflicts
		status.Beads, err = v.Beads().Touches(sessionID)
		return status, err
	})
}

// Diff returns a session's work, or the changes between the checkpoints that the query names.
func (w *Work) Diff(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error) {
	for _, end := range []*string{&query.From, &query.To} {
		if *end == "" {
			continue
		}
		checkpoint, err := readCheckpoint(ctx, w.db, sessionID, *end)
		if err != nil {
			return api.Diff{}, err
		}
		*end = checkpoint.Commit
	}
	return w.relay.Diff(ctx, sessionID, query)
}

// Job returns a job with its output from an offset or, for a negative offset, the last part of the output.
// The job's state is read before the output, so the output of a finished job is complete.
func (w *Work) Job(ctx context.Context, sessionID, jobID string, offset int64) (api.Job, error) {
	job, err := store.Read(ctx, w.db, func(v store.View) (api.Job, error) { return v.Sessions().Job(jobID) })
	if err != nil {
		return api.Job{}, err
	}
	if job.SessionID != sessionID {
		return api.Job{}, api.NotFound(api.CodeUnknownJob, "session %.60q has no job %q", sessionID, jobID)
	}
	worker, err := w.relay.WorkerOf(ctx, sessionID)
	if err == nil {
		job.JobOutput, err = worker.JobOutput(ctx, sessionID, jobID, offset)
	}
	if api.HasCode(err, api.CodeNotStarted) {
		return job, nil
	}
	return job, err
}

// WriteFile replaces a file in a session's worktree, and records the write in the event log.
func (w *Work) WriteFile(ctx context.Context, caller auth.Caller, sessionID, path string, content []byte) error {
	write := func() error {
		worker, err := w.relay.WorkerOf(ctx, sessionID)
		if err != nil {
			return err
		}
		return worker.WriteFile(ctx, sessionID, path, content)
	}
	audit := func(tx *store.Tx) error {
		_, err := tx.Append(sessionID, caller.Actor, api.FileWritten{Path: path, Length: len(content)})
		return err
	}
	return idempotent.Call(ctx, w.db, caller.Request(sessionID, path, sha256.Sum256(content)), write, audit)
}

// Resize sets the size of a session's terminal.
func (w *Work) Resize(ctx context.Context, caller auth.Caller, sessionID string, size api.Size) error {
	resize := func() error {
		worker, err := w.relay.WorkerOf(ctx, sessionID)
		if err != nil {
			return err
		}
		return worker.Resize(ctx, sessionID, size)
	}
	noAudit := func(*store.Tx) error { return nil }
	return idempotent.Call(ctx, w.db, caller.Request(sessionID, size), resize, noAudit)
}
