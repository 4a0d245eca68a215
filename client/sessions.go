package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// CreateSession queues a session. Whether it starts shows in its events.
func (c *Client) CreateSession(ctx context.Context, session api.NewSession) (api.Session, error) {
	return fetch[api.Session](ctx, c, post("/sessions", c.withCallerEnv(session)))
}

// SessionPage gives one page of sessions. A limit of zero leaves the size to the core.
func (c *Client) SessionPage(ctx context.Context, cursor string, limit int) (api.SessionPage, error) {
	return fetch[api.SessionPage](ctx, c, get("/sessions", pageQuery(cursor, limit)))
}

// Sessions gives every session, oldest first.
func (c *Client) Sessions(ctx context.Context) ([]api.Session, error) {
	sessions := []api.Session{}
	for page := (api.SessionPage{More: true}); page.More; {
		var err error
		page, err = c.SessionPage(ctx, page.Cursor, api.MaxPage)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, page.Sessions...)
	}
	return sessions, nil
}

// Snapshot gives a session as it is now, and the cursor to follow it from.
func (c *Client) Snapshot(ctx context.Context, id string) (api.Snapshot, error) {
	return fetch[api.Snapshot](ctx, c, get(sessionPath(id), nil))
}

// SendMessage is Send for plain text.
func (c *Client) SendMessage(ctx context.Context, id, text string) (api.Message, error) {
	return c.Send(ctx, id, api.NewMessage{Text: text})
}

// Cancel ends the current turn and drops queued messages.
func (c *Client) Cancel(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/cancel", nil))
}

// Stop ends a session and all its processes. If its worker is away, the
// session that comes back has not ended yet.
func (c *Client) Stop(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/stop", nil))
}

// Resume queues an ended session again, in the same worktree.
func (c *Client) Resume(ctx context.Context, id string) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/resume", nil))
}

// Remove removes an ended session, and says where its work went.
func (c *Client) Remove(ctx context.Context, id string, options api.RemoveOptions) (api.Removal, error) {
	query := url.Values{"force": {strconv.FormatBool(options.Force)}, "if_merged": {strconv.FormatBool(options.IfMerged)}}
	return fetch[api.Removal](ctx, c, request{method: http.MethodDelete, path: sessionPath(id), query: query})
}

// Status reads git's status in a session's folder.
func (c *Client) Status(ctx context.Context, id string) (api.WorkStatus, error) {
	return fetch[api.WorkStatus](ctx, c, get(sessionPath(id)+"/status", nil))
}

// Diff gives a session's work: every file, or with a path that file alone.
func (c *Client) Diff(ctx context.Context, id, path string) (api.Diff, error) {
	return c.Compare(ctx, id, api.DiffQuery{Path: path})
}

// Compare is Diff, from or to a checkpoint if the query names one.
func (c *Client) Compare(ctx context.Context, id string, between api.DiffQuery) (api.Diff, error) {
	query := url.Values{}
	setUnlessEmpty(query, "path", between.Path)
	setUnlessEmpty(query, "from", between.From)
	setUnlessEmpty(query, "to", between.To)
	return fetch[api.Diff](ctx, c, get(sessionPath(id)+"/diff", query))
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }

func pageQuery(cursor string, limit int) url.Values {
	query := url.Values{}
	setUnlessEmpty(query, "cursor", cursor)
	if limit != 0 {
		query.Set("limit", strconv.Itoa(limit))
	}
	return query
}

func setUnlessEmpty(query url.Values, name, value string) {
	if value != "" {
		query.Set(name, value)
	}
}
