package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// Repo describes the repo that contains a folder. An empty path means the folder in which the core was started.
func (c *Client) Repo(ctx context.Context, path string) (api.RepoInfo, error) {
	query := url.Values{}
	setUnlessEmpty(query, "repo", path)
	return fetch[api.RepoInfo](ctx, c, get("/repo", query))
}

// BeadPage returns one page of [Client.Beads]. With a limit of zero, the core chooses the page size.
func (c *Client) BeadPage(ctx context.Context, repo, words, cursor string, limit int) (api.BeadPage, error) {
	query := pageQuery(cursor, limit)
	setUnlessEmpty(query, "repo", repo)
	setUnlessEmpty(query, "q", words)
	return fetch[api.BeadPage](ctx, c, get("/beads", query))
}

// Beads returns a repo's backlog, ready beads first. If words is not empty, it returns
// only the beads that have all of those words in their id, title or labels.
func (c *Client) Beads(ctx context.Context, repo, words string) ([]api.Bead, error) {
	return allPages(func(cursor string) ([]api.Bead, string, bool, error) {
		page, err := c.BeadPage(ctx, repo, words, cursor, api.MaxPage)
		return page.Beads, page.Cursor, page.More, err
	})
}

// Dispatches returns the dispatch settings of every repo that has any, and the beads that each will start next.
func (c *Client) Dispatches(ctx context.Context) ([]api.DispatchPlan, error) {
	list, err := fetch[api.DispatchList](ctx, c, get("/dispatch", nil))
	return list.Dispatches, err
}

// SetDispatch replaces a repo's dispatch settings. A dry run changes nothing, and only returns what would start.
func (c *Client) SetDispatch(ctx context.Context, dispatch api.Dispatch, dryRun bool) (api.DispatchPlan, error) {
	query := url.Values{"dry_run": {strconv.FormatBool(dryRun)}}
	return fetch[api.DispatchPlan](ctx, c, request{method: http.MethodPut, path: "/dispatch", query: query, body: dispatch})
}
