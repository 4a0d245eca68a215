package core

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

const (
	sessionIDLength = 8
	messageIDLength = 16
)

var gitURL = regexp.MustCompile(`^([a-z+]+://|[\w.-]+@[\w.-]+:)`)

// CreateSession queues a new session. A worker starts it.
func (c *Core) CreateSession(ctx context.Context, caller Caller, request api.NewSession) (api.Session, error) {
	asked := request
	switch {
	case gitURL.MatchString(request.Repo):
		return api.Session{}, api.Invalid("bad_repo", "the repo is a URL, and must be a folder").WithHint("clone it, and name the clone")
	case !filepath.IsAbs(request.Repo) && !strings.HasPrefix(request.Repo, "~"):
		request.Repo = filepath.Join(c.options.DefaultRepo, request.Repo)
	}
	change, err := session.Create(request, newID(messageIDLength))
	if err != nil {
		return api.Session{}, err
	}
	id, err := c.unusedSessionID(ctx)
	if err != nil {
		return api.Session{}, err
	}
	if err := c.envs.save(id, request.Env); err != nil {
		return api.Session{}, err
	}
	created, err := once(ctx, c, caller, []any{"create", asked}, func(tx *store.Tx) (api.Session, error) {
		applied, err := tx.Apply(session.Session{Session: api.Session{ID: id}}, caller.Actor, change)
		if err == nil {
			err = checkOffered(tx.View, applied.Session)
		}
		return applied.Session.Session, err
	})
	if err != nil || created.ID != id {
		err = errors.Join(err, c.envs.remove(id))
	}
	return created, err
}

func (c *Core) unusedSessionID(ctx context.Context) (string, error) {
	return store.Read(ctx, c.store, func(v store.View) (string, error) {
		for {
			id := newID(sessionIDLength)
			if used, err := v.HasHadSession(id); !used {
				return id, err
			}
		}
	})
}

// checkOffered refuses a session that would wait for ever. With no worker yet,
// it may wait for the first.
func checkOffered(v store.View, s session.Session) error {
	workers, err := v.Workers()
	if err != nil || len(workers) == 0 {
		return err
	}
	var offered []string
	for _, worker := range workers {
		offered = append(offered, worker.Capabilities...)
	}
	if slices.Contains(offered, api.RuntimeCapability(s.Runtime)) {
		return nil
	}
	slices.Sort(offered)
	return api.Invalid("unknown_runtime", "no worker has the runtime %.60q", s.Runtime).
		WithHint("the workers offer %s", strings.Join(slices.Compact(offered), ", "))
}
