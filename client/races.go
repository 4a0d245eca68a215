package client

import (
	"context"
	"net/url"
	"slices"

	"github.com/andon/andon/api"
)

// CreateRace queues a session for each entrant of a race.
func (c *Client) CreateRace(ctx context.Context, race api.NewRace) (api.Race, error) {
	race.Entrants = slices.Clone(race.Entrants)
	for i, entrant := range race.Entrants {
		race.Entrants[i] = c.withCallerEnv(entrant)
	}
	return fetch[api.Race](ctx, c, post("/races", race))
}

// Race returns a race, with its entrants ranked.
func (c *Client) Race(ctx context.Context, id string) (api.Race, error) {
	return fetch[api.Race](ctx, c, get(racePath(id), nil))
}

// Races returns every race, oldest first.
func (c *Client) Races(ctx context.Context) ([]api.Race, error) {
	return allPages(func(cursor string) ([]api.Race, string, bool, error) {
		page, err := fetch[api.RacePage](ctx, c, get("/races", pageQuery(cursor, 0)))
		return page.Races, page.Cursor, page.More, err
	})
}

// Pick chooses the winner of a race. It queues that entrant's landing, and stops the others.
func (c *Client) Pick(ctx context.Context, id string, pick api.Pick) (api.Race, error) {
	return fetch[api.Race](ctx, c, post(racePath(id)+"/pick", pick))
}

func racePath(id string) string { return "/races/" + url.PathEscape(id) }
