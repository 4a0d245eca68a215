// Package resolve finds the session, race, rule, worker, token or escalation that a user names on the command line.
// Most of them can be named by any unique start of their id. It runs in the CLI; start at matchPrefix.
package resolve

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/render"
)

// CodeEmptyID is the code of the problem for an empty id, which is a mistake in the command line.
const CodeEmptyID = "empty_id"

const (
	codeNoMatch   = "no_match"
	codeAmbiguous = "ambiguous"
)

// fullIDLength is the length at which a prefix is probably a whole session id. A wrong guess only costs one extra
// request.
const fullIDLength = 8

// kind describes a type of thing that is named by the start of its id.
type kind[T any] struct {
	noun        string
	listCommand string
	id          func(T) string
}

// matchPrefix returns the item whose id is prefix, or else the only one whose id starts with it.
func (k kind[T]) matchPrefix(items []T, prefix string) (T, error) {
	var found, none T
	// An unset shell variable must not select the only item there is.
	if prefix == "" {
		return none, api.Invalid(CodeEmptyID, "the %s's id is empty", k.noun)
	}
	var ids []string
	for _, item := range items {
		id := k.id(item)
		if id == prefix {
			return item, nil
		}
		if strings.HasPrefix(id, prefix) {
			found = item
			ids = append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return none, api.NotFound(codeNoMatch, "no %s's id starts with %q", k.noun, prefix).WithHint("`%s` lists them", k.listCommand)
	case 1:
		return found, nil
	}
	return none, api.Invalid(codeAmbiguous, "%q starts the ids of %d %ss", prefix, len(ids), k.noun).
		WithHint("use more of one: %s", render.IDs(ids))
}

func matchSession(sessions []api.Session, prefix string) (api.Session, error) {
	return kind[api.Session]{"session", "andon ls", func(s api.Session) string { return s.ID }}.matchPrefix(sessions, prefix)
}

// Session returns the session whose id starts with prefix.
func Session(ctx context.Context, core *client.Client, prefix string) (api.Session, error) {
	// Scripts pass full ids, and should not have to wait for a list of every session.
	if len(prefix) >= fullIDLength {
		if snapshot, err := core.Snapshot(ctx, prefix); err == nil && snapshot.Session.ID == prefix {
			return snapshot.Session, nil
		}
	}
	sessions, err := core.Sessions(ctx)
	if err != nil {
		return api.Session{}, err
	}
	return matchSession(sessions, prefix)
}

// Sessions returns the session for each prefix, without duplicates. It fails if any is not found,
// so that a typo stops a command before it changes anything.
func Sessions(ctx context.Context, core *client.Client, prefixes []string) ([]api.Session, error) {
	if len(prefixes) == 1 {
		session, err := Session(ctx, core, prefixes[0])
		return []api.Session{session}, err
	}
	sessions, err := core.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	var found []api.Session
	for _, prefix := range prefixes {
		session, err := matchSession(sessions, prefix)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(s api.Session) bool { return s.ID == session.ID }) {
			found = append(found, session)
		}
	}
	return found, nil
}

// LoggedSessionID is like Session, but also accepts the full id of a removed session, whose events are still in the log.
func LoggedSessionID(ctx context.Context, core *client.Client, prefix string) (string, error) {
	session, err := Session(ctx, core, prefix)
	if api.HasCode(err, codeNoMatch) {
		if page, _ := core.ReadEvents(ctx, api.EventQuery{SessionID: prefix, Limit: 1}); len(page.Events) > 0 {
			return prefix, nil
		}
	}
	return session.ID, err
}

// Race returns the race whose id starts with prefix.
func Race(races []api.Race, prefix string) (api.Race, error) {
	return kind[api.Race]{"race", "andon race ls", func(r api.Race) string { return r.ID }}.matchPrefix(races, prefix)
}

// Rule returns the rule whose id starts with prefix.
func Rule(rules []api.Rule, prefix string) (api.Rule, error) {
	return kind[api.Rule]{"rule", "andon rules", func(r api.Rule) string { return r.ID }}.matchPrefix(rules, prefix)
}

// Worker returns the worker with this id, or else with this name, or else whose id starts with it.
func Worker(workers []api.Worker, name string) (api.Worker, error) {
	for _, matches := range []func(api.Worker) bool{
		func(w api.Worker) bool { return w.ID == name },
		func(w api.Worker) bool { return w.Name == name },
		func(w api.Worker) bool { return strings.HasPrefix(w.ID, name) },
	} {
		var found api.Worker
		var ids []string
		for _, worker := range workers {
			if matches(worker) {
				found = worker
				ids = append(ids, worker.ID)
			}
		}
		if len(ids) == 1 {
			return found, nil
		}
		if len(ids) > 1 {
			return api.Worker{}, api.Invalid(codeAmbiguous, "%q could be %d workers", name, len(ids)).
				WithHint("give one's id: %s", render.IDs(ids))
		}
	}
	return api.Worker{}, api.NotFound(codeNoMatch, "there is no worker %q", name).WithHint("`andon workers` lists them")
}

// Token returns the token with this id, or else with this name.
func Token(tokens []api.TokenInfo, nameOrID string) (api.TokenInfo, error) {
	var named []api.TokenInfo
	for _, token := range tokens {
		// An id takes priority over a name, because anyone can give a token a name that equals another token's id.
		if token.ID == nameOrID {
			return token, nil
		}
		if token.Name == nameOrID {
			named = append(named, token)
		}
	}
	switch len(named) {
	case 0:
		return api.TokenInfo{}, api.NotFound(codeNoMatch, "there is no token %q", nameOrID).WithHint("`andon token` lists them")
	case 1:
		return named[0], nil
	}
	return api.TokenInfo{}, api.Invalid(codeAmbiguous, "%d tenants have a token named %q", len(named), nameOrID).
		WithHint("give its id, which `andon token` lists")
}

// EscalationID returns the id of the open escalation whose id, or whose session's id, starts with prefix.
// If none matches, it returns prefix itself, so that the core can say what happened to that escalation.
func EscalationID(open []api.Escalation, prefix string) (string, error) {
	var ids []string
	for _, e := range open {
		if e.ID == prefix {
			return e.ID, nil
		}
		if strings.HasPrefix(e.ID, prefix) || strings.HasPrefix(e.SessionID, prefix) {
			ids = append(ids, e.ID)
		}
	}
	switch len(ids) {
	case 0:
		return prefix, nil
	case 1:
		return ids[0], nil
	}
	return "", api.Invalid(codeAmbiguous, "%q could mean %d escalations", prefix, len(ids)).
		WithHint("name one, as `andon inbox` lists them: %s", render.IDs(ids))
}
