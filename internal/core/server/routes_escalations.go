package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type escalationsInput struct {
	PageParams
	State string `query:"state" enum:"open,answered,withdrawn" doc:"By default, any."`
}

type respondInput struct {
	ChangeParams
	Body api.Response
}

func (s *server) addEscalationRoutes() {
	answer(s, operation("GET /escalations", "listEscalations", http.StatusOK, "List what waits, or waited, for a human"),
		func(ctx context.Context, in *escalationsInput) (api.EscalationPage, error) {
			return s.core.Query.Escalations(ctx, api.EscalationState(in.State), in.Cursor, in.Limit)
		})

	answer(s, operation("POST /escalations/{id}/respond", "respond", http.StatusOK, "Answer an escalation; needs a nonce; the first answer wins"),
		func(ctx context.Context, in *respondInput) (api.Escalation, error) {
			if in.Nonce == "" {
				return api.Escalation{}, errNoNonce
			}
			return s.core.Respond(ctx, in.caller(ctx), in.ID, in.Body)
		})

	answer(s, operation("GET /rules", "listRules", http.StatusOK, "List what is allowed without asking"),
		func(ctx context.Context, _ *struct{}) (api.RuleList, error) { return s.core.Query.Rules(ctx) })

	answer(s, operation("DELETE /rules/{id}", "removeRule", http.StatusOK, "End a rule"),
		func(ctx context.Context, in *ChangeParams) (api.Rule, error) {
			return s.core.RemoveRule(ctx, in.caller(ctx), in.ID)
		})
}
