package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type checkpointsInput struct {
	IDParam
	PageParams
}

type rewindInput struct {
	WriteParams
	Body api.NewRewind
}

type forkInput struct {
	WriteParams
	Body *api.NewFork
}

func addCheckpointRoutes(s *server) {
	addJSON(s, newRoute("GET /sessions/{id}/checkpoints", "listCheckpoints", http.StatusOK, "List a session's checkpoints, oldest first").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *checkpointsInput) (api.CheckpointPage, error) {
			return s.core.Checkpoints.List(ctx, in.ID, in.Cursor, in.Limit)
		})

	addJSON(s, newRoute("POST /sessions/{id}/checkpoints", "createCheckpoint", http.StatusCreated, "Save the files now; if they are unchanged, return the checkpoint that has them"),
		func(ctx context.Context, in *WriteParams) (api.Checkpoint, error) {
			return s.core.Checkpoints.Save(ctx, in.caller(ctx), in.ID)
		})

	addJSON(s, newRoute("POST /sessions/{id}/rewind", "rewind", http.StatusOK, "Restore the files to a checkpoint, and the conversation too if the agent supports that"),
		func(ctx context.Context, in *rewindInput) (api.Rewound, error) {
			return s.core.Checkpoints.Rewind(ctx, in.caller(ctx), in.ID, in.Body)
		})

	addJSON(s, newRoute("POST /sessions/{id}/fork", "fork", http.StatusCreated, "Queue a new session that starts from a checkpoint"),
		func(ctx context.Context, in *forkInput) (api.Session, error) {
			return s.core.Fork(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})
}
