package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// EscalationPage returns one page of [Client.Escalations].
func (c *Client) EscalationPage(ctx context.Context, state api.EscalationState, cursor string, limit int) (api.EscalationPage, error) {
	query := pageQuery(cursor, limit)
	setUnlessEmpty(query, "state", string(state))
	return fetch[api.EscalationPage](ctx, c, get("/escalations", query))
}

// Escalations returns the escalations that are in a state, oldest first. An empty state matches all of them.
func (c *Client) Escalations(ctx context.Context, state api.EscalationState) ([]api.Escalation, error) {
	return allPages(func(cursor string) ([]api.Escalation, string, bool, error) {
		page, err := c.EscalationPage(ctx, state, cursor, api.MaxPage)
		return page.Escalations, page.Cursor, page.More, err
	})
}

// Respond answers an escalation: an approval, a question or an alert that waits for a person. The first
// answer wins, and later ones are refused.
func (c *Client) Respond(ctx context.Context, id string, response api.Response) (api.Escalation, error) {
	return fetch[api.Escalation](ctx, c, post("/escalations/"+url.PathEscape(id)+"/respond", response))
}

// Rules lists the rules that approve tool calls without asking.
func (c *Client) Rules(ctx context.Context) ([]api.Rule, error) {
	list, err := fetch[api.RuleList](ctx, c, get("/rules", nil))
	return list.Rules, err
}

// RemoveRule removes an approval rule, and returns it.
func (c *Client) RemoveRule(ctx context.Context, id string) (api.Rule, error) {
	return fetch[api.Rule](ctx, c, request{method: http.MethodDelete, path: "/rules/" + url.PathEscape(id)})
}
