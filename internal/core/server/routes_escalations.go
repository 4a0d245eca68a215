package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type escalationsInput struct {
	PageParams
	State string `query:"state" enum:"open,answered,withdrawn" doc:"By default, any."`
}

type respondInput struct {
	WriteParams
	Body api.Response
}

func addEscalationRoutes(s *server) {
	addJSON(s, newRoute("GET /escalations", "listEscalations", http.StatusOK, "List the escalations: what waits, or waited, for a person").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *escalationsInput) (api.EscalationPage, error) {
			return s.core.Query.Escalations(ctx, api.EscalationState(in.State), in.Cursor, in.Limit)
		})

	addJSON(s, newRoute("POST /escalations/{id}/respond", "respond", http.StatusOK, "Answer an escalation; needs an idempotency key; the first answer wins"),
		func(ctx context.Context, in *respondInput) (api.Escalation, error) {
			if in.IdempotencyKey == "" {
				return api.Escalation{}, errNoIdempotencyKey
			}
			return s.core.Respond(ctx, in.caller(ctx), in.ID, in.Body)
		})

	addJSON(s, newRoute("GET /rules", "listRules", http.StatusOK, "List the rules that approve tool calls without asking").
		withLoad(limits.StoreRead),
		func(ctx context.Context, _ *struct{}) (api.RuleList, error) { return s.core.Query.Rules(ctx) })

	addJSON(s, newRoute("DELETE /rules/{id}", "removeRule", http.StatusOK, "Remove a rule"),
		func(ctx context.Context, in *WriteParams) (api.Rule, error) {
			return s.core.RemoveRule(ctx, in.caller(ctx), in.ID)
		})
}
