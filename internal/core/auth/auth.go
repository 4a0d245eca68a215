package core

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

var errNoToken = api.NewProblem(http.StatusUnauthorized, api.CodeUnauthorized, "the request has no valid token").
	WithHint("run andon for a sign-in link, or send the token in core.json as Authorization: Bearer TOKEN")

// access knows who may call.
type access struct {
	key      string // signs sessions' own tokens; every core of the store has it
	url      string
	operator string // the id of the token in this core's core.json

	// grants has the tokens that were found good, by their hash, to keep the store
	// off the path of a key. Only the leader revokes, so they can't go stale.
	grants   sync.Map
	revoking sync.RWMutex // so that a token is not put back while it is being revoked
}

type grant struct {
	caller Caller
	end    context.CancelFunc
}

func (a *access) remember(hash string, caller Caller) Caller {
	fresh := &grant{caller: caller}
	fresh.caller.valid, fresh.end = context.WithCancel(context.Background())
	kept, _ := a.grants.LoadOrStore(hash, fresh)
	return kept.(*grant).caller
}

// revoke commits the end of a token, and then ends all that is being done with it.
func (a *access) revoke(id string, commit func() error) error {
	a.revoking.Lock()
	defer a.revoking.Unlock()
	if err := commit(); err != nil {
		return err
	}
	for hash, kept := range a.grants.Range {
		if g := kept.(*grant); g.caller.TokenID == id || g.caller.browser == id {
			a.grants.Delete(hash)
			g.end()
		}
	}
	return nil
}

func (c *Core) loadKey(ctx context.Context) error {
	return c.store.Update(ctx, func(tx *store.Tx) (err error) {
		c.access.key, err = tx.SetOnce("agent key", rand.Text())
		return err
	})
}

// SetURL says where sessions' programs find the core. Call it before any worker polls.
func (c *Core) SetURL(url string) { c.access.url = url }

// Authenticate gives the caller that a token stands for.
func (c *Core) Authenticate(ctx context.Context, secret string) (Caller, error) {
	hash := hashOf(secret)
	if kept, ok := c.access.grants.Load(hash); ok {
		return kept.(*grant).caller, nil
	}
	if id, _, _ := strings.Cut(secret, "."); hmac.Equal([]byte(secret), []byte(c.agentToken(id))) {
		return c.authenticateAgent(ctx, id)
	}
	c.access.revoking.RLock()
	defer c.access.revoking.RUnlock()
	token, err := store.Read(ctx, c.store, func(v store.View) (store.Token, error) { return v.TokenByHash(hash) })
	switch {
	case err != nil:
		return Caller{}, err
	case token.ID == "":
		return Caller{}, errNoToken
	case token.Revoked:
		return Caller{}, ErrRevoked
	}
	return c.access.remember(hash, callerOf(token)), nil
}

func (c *Core) authenticateAgent(ctx context.Context, id string) (Caller, error) {
	s, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	if s.Status == api.Ended || api.HasCode(err, api.CodeUnknownSession) {
		return Caller{}, errNoToken
	}
	return Caller{Actor: "agent:" + id, Role: api.AgentRole, Tenant: s.Tenant, Agent: id}, err
}

// agentToken is a session's own token. It is good until the session ends.
func (c *Core) agentToken(sessionID string) string {
	return fmt.Sprintf("%s.%.16x", sessionID, sign(c.access.key, sessionID))
}

// PluginToken lets a plugin in this process act as an operator of one tenant. It is stored nowhere.
func (c *Core) PluginToken(plugin, tenant string) string {
	secret := rand.Text()
	c.access.remember(hashOf(secret), Caller{Actor: "plugin:" + plugin, Role: api.OperatorRole, Tenant: tenant})
	return secret
}

// CheckFamily refuses an agent every session but those that it started and, if
// it only looks, its own.
func (c *Core) CheckFamily(ctx context.Context, caller Caller, id string, looking bool) error {
	s, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	switch {
	case err != nil && !api.HasCode(err, api.CodeUnknownSession):
		return err
	case err == nil && (s.Parent == caller.Agent || looking && s.ID == caller.Agent):
		return nil
	}
	return api.Forbidden("a session's own token reaches only the sessions that it started")
}

// CheckRepo keeps a viewer to the repos that are in use: to describe another, a worker would look in any folder, or clone any URL.
func (c *Core) CheckRepo(ctx context.Context, caller Caller, repo string) error {
	if caller.Role != api.ViewerRole || caller.Tenant == api.DefaultTenant && c.placeRepo(repo) == c.DefaultRepo() {
		return nil
	}
	used, err := store.Read(ctx, c.store, func(v store.View) (bool, error) { return v.IsRepoInUse(repo) })
	if err == nil && !used {
		err = api.Forbidden("a viewer sees only the repos that have a session or a dispatch")
	}
	return err
}

// hashOf needs no salt and no slowness: a token is 128 random bits.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
