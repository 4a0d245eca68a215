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

// Status returns the git status of a session's folder.
func (c *Client) Status(ctx context.Context, id string) (api.WorkStatus, error) {
	return fetch[api.WorkStatus](ctx, c, get(sessionPath(id)+"/status", nil))
}

// Diff returns a session's changes. If path is not empty, it returns only the changes to that file.
func (c *Client) Diff(ctx context.Context, id, path string) (api.Diff, error) {
	return c.Compare(ctx, id, api.DiffQuery{Path: path})
}

// Compare is like Diff, but can start or end at a checkpoint.
func (c *Client) Compare(ctx context.Context, id string, between api.DiffQuery) (api.Diff, error) {
	query := url.Values{}
	setUnlessEmpty(query, "path", between.Path)
	setUnlessEmpty(query, "from", between.From)
	setUnlessEmpty(query, "to", between.To)
	return fetch[api.Diff](ctx, c, get(sessionPath(id)+"/diff", query))
}

// StartJob runs a command in a session's worktree, and does not wait for it.
func (c *Client) StartJob(ctx context.Context, id string, job api.NewJob) (api.Job, error) {
	return fetch[api.Job](ctx, c, post(sessionPath(id)+"/commands", job))
}

// Job returns a job's state, and its output from a byte offset. See [JobTail].
func (c *Client) Job(ctx context.Context, id, jobID string, offset int64) (api.Job, error) {
	query := url.Values{"offset": {strconv.FormatInt(offset, 10)}}
	return fetch[api.Job](ctx, c, get(sessionPath(id)+"/commands/"+url.PathEscape(jobID), query))
}

// ReadFile returns the bytes of a file in a session's worktree.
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

// WriteFile creates or replaces a file in a session's worktree.
func (c *Client) WriteFile(ctx context.Context, id, path string, content []byte) error {
	return c.send(ctx, request{method: http.MethodPut, path: filePath(id, path), body: rawBody(content)})
}

// filePath escapes dots and slashes, so that no proxy or router cleans the path into that of another route.
func filePath(id, path string) string {
	return sessionPath(id) + "/files/" + strings.ReplaceAll(url.PathEscape(path), ".", "%2E")
}
