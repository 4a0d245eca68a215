package client

import (
	"context"
	"net/url"
	"slices"

	"github.com/andon/andon/api"
)

// Checkpoints gives every checkpoint of a session, oldest first.
func (c *Client) Checkpoints(ctx context.Context, id string) ([]api.Checkpoint, error) {
	checkpoints := []api.Checkpoint{}
	for page := (api.CheckpointPage{More: true}); page.More; {
		var err error
		page, err = fetch[api.CheckpointPage](ctx, c, get(sessionPath(id)+"/checkpoints", pageQuery(page.Cursor, 0)))
		if err != nil {
			return nil, err
		}
		checkpoints = append(checkpoints, page.Checkpoints...)
	}
	return checkpoints, nil
}

// Checkpoint saves a session's files now, and gives the checkpoint that has them.
func (c *Client) Checkpoint(ctx context.Context, id string) (api.Checkpoint, error) {
	return fetch[api.Checkpoint](ctx, c, post(sessionPath(id)+"/checkpoints", nil))
}

// Rewind puts a session back to a checkpoint, named by its id or its number.
func (c *Client) Rewind(ctx context.Context, id, checkpoint string) (api.Rewound, error) {
	return fetch[api.Rewound](ctx, c, post(sessionPath(id)+"/rewind", api.NewRewind{Checkpoint: checkpoint}))
}

// Fork queues a session that starts from a checkpoint of another.
func (c *Client) Fork(ctx context.Context, id string, fork api.NewFork) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/fork", fork))
}

// CreateRace queues a race's entrants.
func (c *Client) CreateRace(ctx context.Context, race api.NewRace) (api.Race, error) {
	race.Entrants = slices.Clone(race.Entrants)
	for i, entrant := range race.Entrants {
		race.Entrants[i] = c.withCallerEnv(entrant)
	}
	return fetch[api.Race](ctx, c, post("/races", race))
}

// Race gives a race's standings.
func (c *Client) Race(ctx context.Context, id string) (api.Race, error) {
	return fetch[api.Race](ctx, c, get(racePath(id), nil))
}

// Races gives every race, oldest first.
func (c *Client) Races(ctx context.Context) ([]api.Race, error) {
	races := []api.Race{}
	for page := (api.RacePage{More: true}); page.More; {
		var err error
		page, err = fetch[api.RacePage](ctx, c, get("/races", pageQuery(page.Cursor, 0)))
		if err != nil {
			return nil, err
		}
		races = append(races, page.Races...)
	}
	return races, nil
}

// Pick queues one entrant's landing, and stops the others.
func (c *Client) Pick(ctx context.Context, id string, pick api.Pick) (api.Race, error) {
	return fetch[api.Race](ctx, c, post(racePath(id)+"/pick", pick))
}

func racePath(id string) string { return "/races/" + url.PathEscape(id) }
