package client

import (
	"context"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// Land queues a landing of a session's work. The result appears later in the session's Landing, and in its events.
func (c *Client) Land(ctx context.Context, id string, landing api.NewLanding) (api.Landing, error) {
	return fetch[api.Landing](ctx, c, post(sessionPath(id)+"/land", landing))
}

// PreviewLanding returns what a landing would change on a branch. An empty branch means the session's base.
func (c *Client) PreviewLanding(ctx context.Context, id, into string) (api.LandingPreview, error) {
	return c.PreviewLandingOf(ctx, id, api.NewLanding{Into: into})
}

// PreviewLandingOf is PreviewLanding for a landing that also has a strategy, or is a pull request.
func (c *Client) PreviewLandingOf(ctx context.Context, id string, landing api.NewLanding) (api.LandingPreview, error) {
	query := url.Values{"into": {landing.Into}, "strategy": {string(landing.Strategy)}, "pull_request": {strconv.FormatBool(landing.PullRequest)}}
	return fetch[api.LandingPreview](ctx, c, get(sessionPath(id)+"/land", query))
}
