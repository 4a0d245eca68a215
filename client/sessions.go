package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// CreateSession queues a session. Its events later say whether it started.
func (c *Client) CreateSession(ctx context.Context, session api.NewSession) (api.Session, error) {
	return fetch[api.Session](ctx, c, post("/sessions", c.withCallerEnv(session)))
}

// SessionPage returns one page of [Client.Sessions]. With a limit of zero, the core chooses the page size.
func (c *Client) SessionPage(ctx context.Context, cursor string, limit int) (api.SessionPage, error) {
	return fetch[api.SessionPage](ctx, c, get("/sessions", pageQuery(cursor, limit)))
}

// Sessions returns every session, oldest first.
func (c *Client) Sessions(ctx context.Context) ([]api.Session, error) {
	return allPages(func(cursor string) ([]api.Session, string, bool, error) {
		page, err := c.SessionPage(ctx, cursor, api.MaxPage)
		return page.Sessions, page.Cursor, page.More, err
	})
}

// Snapshot returns a session as it is now, and the cursor from which to read its later events.
func (c *Client) Snapshot(ctx context.Context, id string) (api.Snapshot, error) {
	return fetch[api.Snapshot](ctx, c, get(sessionPath(id), nil))
}

// Cancel ends the current turn and drops queued messages.
func (c *Client) Cancel(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/cancel", nil))
}

// Stop ends a session and all its processes. If its worker is not connected,
// the stop is only queued, and the returned session has not ended yet.
func (c *Client) Stop(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/stop", nil))
}

// Resume queues an ended session again, in the same worktree.
func (c *Client) Resume(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/resume", nil))
}

// Remove removes an ended session, and returns where its work was kept.
func (c *Client) Remove(ctx context.Context, id string, options api.RemoveOptions) (api.Removal, error) {
	query := url.Values{"force": {strconv.FormatBool(options.Force)}, "if_merged": {strconv.FormatBool(options.IfMerged)}}
	return fetch[api.Removal](ctx, c, request{method: http.MethodDelete, path: sessionPath(id), query: query})
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }
