package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type newRaceInput struct {
	IdempotencyKeyParam
	Body api.NewRace
}

type raceInput struct {
	ID string `path:"id"`
}

type pickInput struct {
	ID string `path:"id"`
	IdempotencyKeyParam
	Body api.Pick
}

func addRaceRoutes(s *server) {
	addJSON(s, newRoute("POST /races", "createRace", http.StatusCreated, "Queue several sessions for the same task"),
		func(ctx context.Context, in *newRaceInput) (api.Race, error) {
			return s.core.Races.Create(ctx, in.caller(ctx), in.Body)
		})

	addJSON(s, newRoute("GET /races", "listRaces", http.StatusOK, "List the races, oldest first").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *PageParams) (api.RacePage, error) {
			return s.core.Races.List(ctx, in.Cursor, in.Limit)
		})

	addJSON(s, newRoute("GET /races/{id}", "getRace", http.StatusOK, "Read a race, with its entrants ranked").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *raceInput) (api.Race, error) { return s.core.Races.Get(ctx, in.ID) })

	addJSON(s, newRoute("POST /races/{id}/pick", "pickWinner", http.StatusAccepted, "Land one entrant, and stop the others"),
		func(ctx context.Context, in *pickInput) (api.Race, error) {
			if in.IdempotencyKey == "" {
				return api.Race{}, errNoIdempotencyKey
			}
			return s.core.Races.Pick(ctx, in.caller(ctx), in.ID, in.Body)
		})
}
