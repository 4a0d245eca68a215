package core

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// responseIDLength suits both a rule, whose id people type, and a message.
const responseIDLength = 12

// Escalations reads a page of every session's escalations in a state, or in any.
func (c *Core) Escalations(ctx context.Context, state api.EscalationState, cursor string, limit int) (api.EscalationPage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.EscalationPage, error) { return v.Escalations(state, cursor, limit) })
}

// Respond answers an escalation. The first answer wins.
func (c *Core) Respond(ctx context.Context, caller Caller, id string, response api.Response) (api.Escalation, error) {
	return once(ctx, c, caller, []any{id, response}, func(tx *store.Tx) (api.Escalation, error) {
		escalation, err := tx.Escalation(id)
		if err != nil {
			return escalation, err
		}
		_, err = decide(tx, escalation.SessionID, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Respond(escalation, response, newID(responseIDLength))
		})
		if err != nil {
			return escalation, err
		}
		return tx.Escalation(id)
	})
}

// Rules reads the rules in force.
func (c *Core) Rules(ctx context.Context) (api.RuleList, error) {
	rules, err := store.Read(ctx, c.store, store.View.Rules)
	return api.RuleList{Rules: rules}, err
}

// RemoveRule ends a rule.
func (c *Core) RemoveRule(ctx context.Context, caller Caller, id string) (api.Rule, error) {
	return once(ctx, c, caller, []any{"remove rule", id}, func(tx *store.Tx) (api.Rule, error) {
		rule, err := tx.Rule(id)
		if err != nil {
			return rule, err
		}
		// The session in which it was made may be gone, and this changes nothing of it.
		origin := session.Session{Session: api.Session{ID: rule.SessionID}}
		_, err = tx.Apply(origin, caller.Actor, origin.Record(api.RuleRemoved{ID: id}))
		return rule, err
	})
}
