package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

const (
	codeNoMatch = "no_match"
	// wholeID is the length from which an id is probably whole. It only saves time.
	wholeID = 8
)

// kind is a sort of thing that the user names by its id, or the start of it.
type kind[T any] struct {
	noun, lister string
	id           func(T) string
}

var sessionKind = kind[api.Session]{"session", "andon ls", func(s api.Session) string { return s.ID }}

func (k kind[T]) match(all []T, prefix string) (found T, _ error) {
	// An unset shell variable must not pick the only one there is.
	if prefix == "" {
		return found, usageError("the " + k.noun + "'s id is empty")
	}
	var ids []string
	for _, each := range all {
		switch id := k.id(each); {
		case id == prefix:
			return each, nil
		case strings.HasPrefix(id, prefix):
			found, ids = each, append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return found, api.NotFound(codeNoMatch, "no %s's id starts with %q", k.noun, prefix).WithHint("`%s` lists them", k.lister)
	case 1:
		return found, nil
	}
	return *new(T), fmt.Errorf("%q starts the ids of %d %ss\nuse more of one: %s", prefix, len(ids), k.noun, someOf(ids))
}

func someOf(ids []string) string { return strings.Join(ids[:min(len(ids), 8)], ", ") }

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
	if err := a.connect(); err != nil {
		return api.Session{}, err
	}
	// A script gives whole ids, and should not pay for a list of every session.
	if len(prefix) >= wholeID {
		if snapshot, err := a.core.Snapshot(ctx, prefix); err == nil && snapshot.Session.ID == prefix {
			return snapshot.Session, nil
		}
	}
	sessions, err := a.core.Sessions(ctx)
	if err != nil {
		return api.Session{}, err
	}
	return sessionKind.match(sessions, prefix)
}

// findAll finds every session or none, so that a typo stops a command before it changes anything.
func (a *app) findAll(ctx context.Context, prefixes []string) ([]api.Session, error) {
	if len(prefixes) == 1 {
		session, err := a.find(ctx, prefixes[0])
		return []api.Session{session}, err
	}
	sessions, err := a.sessions(ctx)
	if err != nil {
		return nil, err
	}
	var found []api.Session
	for _, prefix := range prefixes {
		session, err := sessionKind.match(sessions, prefix)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(s api.Session) bool { return s.ID == session.ID }) {
			found = append(found, session)
		}
	}
	return found, nil
}
