package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// JobTail is the offset that asks for the end of a job's output.
const JobTail = -1

// PreviewLanding returns what a landing would change on a branch: by default, the session's base.
func (c *Client) PreviewLanding(ctx context.Context, id, into string) (api.LandingPreview, error) {
	return c.PreviewLandingOf(ctx, id, api.NewLanding{Into: into})
}

// PreviewLandingOf is PreviewLanding for a landing that also has a strategy, or is a pull request.
func (c *Client) PreviewLandingOf(ctx context.Context, id string, landing api.NewLanding) (api.LandingPreview, error) {
	query := url.Values{"into": {landing.Into}, "strategy": {string(landing.Strategy)}, "pull_request": {strconv.FormatBool(landing.PullRequest)}}
	return fetch[api.LandingPreview](ctx, c, get(sessionPath(id)+"/land", query))
}

// StartJob runs a command in a session's worktree, and does not wait for it.
func (c *Client) StartJob(ctx context.Context, id string, job api.NewJob) (api.Job, error) {
	return fetch[api.Job](ctx, c, post(sessionPath(id)+"/commands", job))
}

// Job gives a job's state, and its output from an offset on.
func (c *Client) Job(ctx context.Context, id, jobID string, offset int64) (api.Job, error) {
	query := url.Values{"offset": {strconv.FormatInt(offset, 10)}}
	return fetch[api.Job](ctx, c, get(sessionPath(id)+"/commands/"+url.PathEscape(jobID), query))
}

// ReadFile gives the bytes of a file in a session's worktree.
func (c *Client) ReadFile(ctx context.Context, id, path string) ([]byte, error) {
	response, err := c.open(ctx, get(filePath(id, path), nil))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, connectionError{err}
	}
	return content, nil
}

// WriteFile makes or replaces a file in a session's worktree.
func (c *Client) WriteFile(ctx context.Context, id, path string, content []byte) error {
	return c.send(ctx, request{method: http.MethodPut, path: filePath(id, path), body: rawBody(content)})
}

// rawBody is sent as it is, and not as JSON.
type rawBody []byte

// filePath escapes dots and slashes, so that nothing on the way tidies a path into another route.
func filePath(id, path string) string {
	return sessionPath(id) + "/files/" + strings.ReplaceAll(url.PathEscape(path), ".", "%2E")
}
