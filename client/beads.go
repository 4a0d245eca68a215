package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// Repo describes the repo that a folder is in. An empty path means where the core was started.
func (c *Client) Repo(ctx context.Context, path string) (api.RepoInfo, error) {
	query := url.Values{}
	setUnlessEmpty(query, "repo", path)
	return fetch[api.RepoInfo](ctx, c, get("/repo", query))
}

// BeadPage gives one page of what Beads gives. A limit of zero leaves the size to the core.
func (c *Client) BeadPage(ctx context.Context, repo, words, cursor string, limit int) (api.BeadPage, error) {
	query := pageQuery(cursor, limit)
	setUnlessEmpty(query, "repo", repo)
	setUnlessEmpty(query, "q", words)
	return fetch[api.BeadPage](ctx, c, get("/beads", query))
}

// Beads gives a repo's backlog, ready beads first. With words, it gives only
// the beads that have them all in their id, title or labels.
func (c *Client) Beads(ctx context.Context, repo, words string) ([]api.Bead, error) {
	beads := []api.Bead{}
	for page := (api.BeadPage{More: true}); page.More; {
		var err error
		page, err = c.BeadPage(ctx, repo, words, page.Cursor, api.MaxPage)
		if err != nil {
			return nil, err
		}
		beads = append(beads, page.Beads...)
	}
	return beads, nil
}

// Dispatches gives the dispatch of each repo that has ever had one, and what it starts next.
func (c *Client) Dispatches(ctx context.Context) ([]api.DispatchPlan, error) {
	list, err := fetch[api.DispatchList](ctx, c, get("/dispatch", nil))
	return list.Dispatches, err
}

// SetDispatch replaces a repo's dispatch. A dry run changes nothing, and only says what would start.
func (c *Client) SetDispatch(ctx context.Context, dispatch api.Dispatch, dryRun bool) (api.DispatchPlan, error) {
	query := url.Values{"dry_run": {strconv.FormatBool(dryRun)}}
	return fetch[api.DispatchPlan](ctx, c, request{method: http.MethodPut, path: "/dispatch", query: query, body: dispatch})
}
