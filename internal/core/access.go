package core

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// The actors that tokens stand for.
const (
	operatorActor = "operator"
	browserActor  = "browser"
)

// codeLife is how long a sign-in link works.
const codeLife = 10 * time.Minute

// access knows who may call.
type access struct {
	token string // the operator's, from core.json
	url   string

	// browsers has the hashes of tokens that were found good, to keep the store off the path of a key.
	browsers sync.Map
	revoking sync.RWMutex // so that a token is not put back while it is being revoked

	mu    sync.Mutex
	codes map[string]time.Time // unused sign-in codes, and when they expire
}

func (c *Core) coreFile() string { return filepath.Join(c.options.DataDir, api.CoreFileName) }

// loadToken keeps the operator's token across restarts.
func (c *Core) loadToken() error {
	c.access.token, c.access.codes = rand.Text(), map[string]time.Time{}
	text, err := os.ReadFile(c.coreFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file api.CoreFile
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w\ndelete it to get a new token", c.coreFile(), err)
	}
	if file.Token != "" {
		c.access.token = file.Token
	}
	return nil
}

// Announce writes core.json, which tells this user's clients where the core is.
func (c *Core) Announce() error {
	text, err := json.Marshal(api.CoreFile{URL: c.access.url, Token: c.access.token, PID: os.Getpid()})
	if err != nil {
		return err
	}
	return renameio.WriteFile(c.coreFile(), append(text, '\n'), 0o600,
		renameio.WithTempDir(c.options.DataDir), renameio.WithStaticPermissions(0o600))
}

// SetURL says where sessions' programs find the core. Call it before any worker polls.
func (c *Core) SetURL(url string) { c.access.url = url }

// Authenticate gives the caller that a token stands for.
func (c *Core) Authenticate(ctx context.Context, token string) (Caller, error) {
	if sameSecret(token, c.access.token) {
		return Caller{Actor: operatorActor}, nil
	}
	if _, known := c.access.browsers.Load(string(c.hash(token))); known {
		return Caller{Actor: browserActor}, nil
	}
	c.access.revoking.RLock()
	defer c.access.revoking.RUnlock()
	caller, err := store.Read(ctx, c.store, func(v store.View) (caller Caller, err error) {
		if id, _, _ := strings.Cut(token, "."); sameSecret(token, c.agentToken(id)) {
			if s, err := v.Session(id); err == nil && s.Status != api.Ended {
				caller = Caller{Actor: "agent:" + id, Agent: id}
			}
			return caller, nil
		}
		if caller.Actor, err = v.TokenActor(c.hash(token)); caller.Actor == browserActor {
			c.access.browsers.Store(string(c.hash(token)), struct{}{})
		}
		return caller, err
	})
	if err == nil && caller.Actor == "" {
		err = api.NewProblem(http.StatusUnauthorized, "unauthorized", "the request has no valid token").
			WithHint("run andon for a sign-in link, or send the token in core.json as Authorization: Bearer TOKEN")
	}
	return caller, err
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// agentToken is a session's own token. It is good until the session ends.
func (c *Core) agentToken(sessionID string) string {
	return fmt.Sprintf("%s.%.16x", sessionID, c.hash("agent "+sessionID))
}

// CheckFamily refuses an agent every session but those that it started and, if
// it only looks, its own.
func (c *Core) CheckFamily(ctx context.Context, caller Caller, id string, looking bool) error {
	s, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	if err == nil && (s.Parent == caller.Agent || looking && s.ID == caller.Agent) {
		return nil
	}
	return api.Forbidden("a session's own token reaches only the sessions that it started")
}

// hash is keyed by the operator's token, so that a new one signs out every browser.
func (c *Core) hash(token string) []byte {
	mac := hmac.New(sha256.New, []byte(c.access.token))
	mac.Write([]byte(token))
	return mac.Sum(nil)
}

// NewSignInCode makes a code that a browser can trade for a token of its own.
func (c *Core) NewSignInCode() api.SignInCode {
	code, now := rand.Text(), time.Now()
	c.access.mu.Lock()
	defer c.access.mu.Unlock()
	maps.DeleteFunc(c.access.codes, func(_ string, expiry time.Time) bool { return now.After(expiry) })
	c.access.codes[code] = now.Add(codeLife)
	return api.SignInCode{Code: code}
}

// SignIn uses up a code.
func (c *Core) SignIn(ctx context.Context, code api.SignInCode) (api.Token, error) {
	c.access.mu.Lock()
	expiry := c.access.codes[code.Code]
	delete(c.access.codes, code.Code)
	c.access.mu.Unlock()
	if time.Now().After(expiry) {
		return api.Token{}, api.NewProblem(http.StatusUnauthorized, "bad_code", "this sign-in link was used already, or has expired").
			WithHint("run andon for a new one")
	}
	token := rand.Text()
	return api.Token{Token: token}, c.store.Update(ctx, func(tx *store.Tx) error { return tx.AddToken(c.hash(token), browserActor) })
}

// SignOut revokes a browser's token.
func (c *Core) SignOut(ctx context.Context, token string) error {
	if token == c.access.token {
		return api.Conflict("operator_token", "the operator's token can't be revoked").
			WithHint("to replace it, run andon shutdown and delete %s", c.coreFile())
	}
	c.access.revoking.Lock()
	defer c.access.revoking.Unlock()
	c.access.browsers.Delete(string(c.hash(token)))
	return c.store.Update(ctx, func(tx *store.Tx) error { return tx.RemoveToken(c.hash(token)) })
}
