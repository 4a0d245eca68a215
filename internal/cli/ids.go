package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

const codeNoSuchSession = "no_such_session"

// needsID is cobra.MinimumNArgs(1), in our words.
func needsID(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError("name a session by its id, or the start of it; `andon ls` lists them")
	}
	return nil
}

var oneID = cobra.MatchAll(needsID, cobra.MaximumNArgs(1))

// idsOr accepts ids, or a flag that chooses the sessions, but not both.
func idsOr(flag string, set *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case !*set:
			return needsID(cmd, args)
		case len(args) > 0:
			return usageError(flag + " chooses the sessions itself, so it takes no ids")
		}
		return nil
	}
}

func (a *app) sessions(ctx context.Context) ([]api.Session, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Sessions(ctx)
}

func (a *app) sessionsWhere(ctx context.Context, keep func(api.Session) bool) ([]api.Session, error) {
	sessions, err := a.sessions(ctx)
	return slices.DeleteFunc(sessions, func(s api.Session) bool { return !keep(s) }), err
}

// find gives the session whose id starts with prefix.
func (a *app) find(ctx context.Context, prefix string) (api.Session, error) {
	sessions, err := a.sessions(ctx)
	if err != nil {
		return api.Session{}, err
	}
	return match(sessions, prefix)
}

// findAll finds every session or none, so that a typo stops a command before it changes anything.
func (a *app) findAll(ctx context.Context, prefixes []string) ([]api.Session, error) {
	sessions, err := a.sessions(ctx)
	if err != nil {
		return nil, err
	}
	var found []api.Session
	for _, prefix := range prefixes {
		session, err := match(sessions, prefix)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(s api.Session) bool { return s.ID == session.ID }) {
			found = append(found, session)
		}
	}
	return found, nil
}

func match(sessions []api.Session, prefix string) (api.Session, error) {
	// An unset shell variable must not pick the only session there is.
	if prefix == "" {
		return api.Session{}, usageError("the session's id is empty")
	}
	var found api.Session
	var ids []string
	for _, session := range sessions {
		if session.ID == prefix {
			return session, nil
		}
		if strings.HasPrefix(session.ID, prefix) {
			found, ids = session, append(ids, session.ID)
		}
	}
	switch len(ids) {
	case 0:
		return api.Session{}, api.NotFound(codeNoSuchSession, "no session's id starts with %q", prefix).WithHint("`andon ls` lists them")
	case 1:
		return found, nil
	}
	return api.Session{}, fmt.Errorf("%q starts the ids of %d sessions\nuse more of one: %s", prefix, len(ids), someOf(ids))
}

func someOf(ids []string) string { return strings.Join(ids[:min(len(ids), 8)], ", ") }

// each acts on every session, whatever became of the others, and prints a
// line for each result or a JSON list of them all.
func each[T any](a *app, sessions []api.Session, act func(api.Session) (T, error), line func(T) string) error {
	var failure error
	results := []T{}
	for _, session := range sessions {
		result, err := act(session)
		if err != nil {
			a.report(fmt.Errorf("%s: %w", session.ID, err))
			failure = exitCode(exitFailure)
			continue
		}
		results = append(results, result)
		if !a.json {
			a.printf("%s  %s", session.ID, line(result))
		}
	}
	if a.json {
		a.printJSON(results)
	}
	return failure
}
