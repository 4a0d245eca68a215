package core

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

// responseIDLength is the length of the id of an approval rule or a message that a response creates.
// It is shorter than other message ids, because people type the id of a rule.
const responseIDLength = 12

// Respond answers an escalation: an approval, a question or an alert that waits for a person. Only the
// first answer is accepted.
func (c *Core) Respond(ctx context.Context, caller auth.Caller, id string, response api.Response) (api.Escalation, error) {
	return idempotent.Update(ctx, c.db, caller.Request(id, response), func(tx *store.Tx) (api.Escalation, error) {
		escalation, err := tx.Escalations().Get(id)
		if err != nil {
			return escalation, err
		}
		_, err = transition.Apply(tx, escalation.SessionID, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Respond(escalation, response, randomid.New(responseIDLength))
		})
		if err != nil {
			return escalation, err
		}
		return tx.Escalations().Get(id)
	})
}

// RemoveRule deletes an approval rule.
func (c *Core) RemoveRule(ctx context.Context, caller auth.Caller, id string) (api.Rule, error) {
	return idempotent.Update(ctx, c.db, caller.Request("remove rule", id), func(tx *store.Tx) (api.Rule, error) {
		rule, err := tx.Escalations().Rule(id)
		if err != nil {
			return rule, err
		}
		// The event belongs to the session in which the rule was made. That session
		// is not loaded: it may have been removed, and the event does not change it.
		origin := session.Session{Session: api.Session{ID: rule.SessionID}}
		_, err = tx.Apply(origin, caller.Actor, origin.Record(api.RuleRemoved{ID: id}))
		return rule, err
	})
}
