package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// EscalationPage gives one page of the escalations in a state, or in any if that is empty.
func (c *Client) EscalationPage(ctx context.Context, state api.EscalationState, cursor string, limit int) (api.EscalationPage, error) {
	query := pageQuery(cursor, limit)
	setUnlessEmpty(query, "state", string(state))
	return fetch[api.EscalationPage](ctx, c, get("/escalations", query))
}

// Escalations gives all the escalations in a state, or in any if that is empty, oldest first.
func (c *Client) Escalations(ctx context.Context, state api.EscalationState) ([]api.Escalation, error) {
	escalations := []api.Escalation{}
	for page := (api.EscalationPage{More: true}); page.More; {
		var err error
		page, err = c.EscalationPage(ctx, state, page.Cursor, api.MaxPage)
		if err != nil {
			return nil, err
		}
		escalations = append(escalations, page.Escalations...)
	}
	return escalations, nil
}

// Respond answers an escalation. The first answer wins, and later ones are refused.
func (c *Client) Respond(ctx context.Context, id string, response api.Response) (api.Escalation, error) {
	return fetch[api.Escalation](ctx, c, post("/escalations/"+url.PathEscape(id)+"/respond", response))
}

// Rules lists what is allowed without asking.
func (c *Client) Rules(ctx context.Context) ([]api.Rule, error) {
	list, err := fetch[api.RuleList](ctx, c, get("/rules", nil))
	return list.Rules, err
}

// RemoveRule ends a rule, and gives what it was.
func (c *Client) RemoveRule(ctx context.Context, id string) (api.Rule, error) {
	return fetch[api.Rule](ctx, c, request{method: http.MethodDelete, path: "/rules/" + url.PathEscape(id)})
}
