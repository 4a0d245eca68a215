package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type checkpointsInput struct {
	SessionParam
	PageParams
}

type rewindInput struct {
	ChangeParams
	Body api.NewRewind
}

type forkInput struct {
	ChangeParams
	Body *api.NewFork
}

type newRaceInput struct {
	NonceParam
	Body api.NewRace
}

type raceInput struct {
	ID string `path:"id"`
}

type pickInput struct {
	ID string `path:"id"`
	NonceParam
	Body api.Pick
}

func (s *server) addTimelineRoutes() {
	answer(s, operation("GET /sessions/{id}/checkpoints", "listCheckpoints", http.StatusOK, "List a session's checkpoints, oldest first"),
		func(ctx context.Context, in *checkpointsInput) (api.CheckpointPage, error) {
			return s.core.Checkpoints.List(ctx, in.ID, in.Cursor, in.Limit)
		})

	answer(s, operation("POST /sessions/{id}/checkpoints", "createCheckpoint", http.StatusCreated, "Save the files now; if they are unchanged, give the checkpoint that has them"),
		func(ctx context.Context, in *ChangeParams) (api.Checkpoint, error) {
			return s.core.Checkpoints.Save(ctx, in.caller(ctx), in.ID)
		})

	answer(s, operation("POST /sessions/{id}/rewind", "rewind", http.StatusOK, "Put the files back to a checkpoint, and the conversation if the agent can"),
		func(ctx context.Context, in *rewindInput) (api.Rewound, error) {
			return s.core.Checkpoints.Rewind(ctx, in.caller(ctx), in.ID, in.Body)
		})

	answer(s, operation("POST /sessions/{id}/fork", "fork", http.StatusCreated, "Queue a new session that starts from a checkpoint"),
		func(ctx context.Context, in *forkInput) (api.Session, error) {
			return s.core.Fork(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})

	answer(s, operation("POST /races", "createRace", http.StatusCreated, "Queue several sessions at one task"),
		func(ctx context.Context, in *newRaceInput) (api.Race, error) {
			return s.core.Races.Create(ctx, in.caller(ctx), in.Body)
		})

	answer(s, operation("GET /races", "listRaces", http.StatusOK, "List the races, oldest first"),
		func(ctx context.Context, in *PageParams) (api.RacePage, error) {
			return s.core.Races.List(ctx, in.Cursor, in.Limit)
		})

	answer(s, operation("GET /races/{id}", "getRace", http.StatusOK, "Read a race's standings"),
		func(ctx context.Context, in *raceInput) (api.Race, error) { return s.core.Races.Get(ctx, in.ID) })

	answer(s, operation("POST /races/{id}/pick", "pickWinner", http.StatusAccepted, "Land one entrant, and stop the others"),
		func(ctx context.Context, in *pickInput) (api.Race, error) {
			if in.Nonce == "" {
				return api.Race{}, errNoNonce
			}
			return s.core.Races.Pick(ctx, in.caller(ctx), in.ID, in.Body)
		})
}
