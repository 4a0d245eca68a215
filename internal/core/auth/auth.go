// Package auth decides who is calling the core. It issues, checks and revokes
// tokens, and signs browsers in. Which role may use which route is decided in
// package server. Start reading at Service.Authenticate.
//
// There are five kinds of token:
//   - the operator's token of a data folder, in core.json (enroll.go);
//   - named tokens, which an operator creates (tokens.go);
//   - browser tokens, each a child of one of the two kinds above (signin.go);
//   - a session's own token, which is signed and not stored;
//   - plugin tokens, which exist only in memory.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

var errNoToken = api.NewProblem(http.StatusUnauthorized, api.CodeUnauthorized, "the request has no valid token").
	WithHint("run andon for a sign-in link, or send the token in core.json as Authorization: Bearer TOKEN")

// signingKeySetting is the store's setting that holds Service.signingKey.
const signingKeySetting = "agent key"

// Service checks and manages the tokens of one store.
type Service struct {
	db              *store.Store
	signingKey      string // signs each session's own token; all cores of the store share it
	operatorTokenID string // the token in this core's core.json; set by Enroll
	cache           tokenCache
}

// Open loads the store's signing key, or creates it on first use.
func Open(ctx context.Context, db *store.Store) (*Service, error) {
	s := &Service{db: db}
	err := db.Update(ctx, func(tx *store.Tx) (err error) {
		s.signingKey, err = tx.Settings().SetOnce(signingKeySetting, rand.Text())
		return err
	})
	return s, err
}

// Authenticate returns the caller that a token belongs to.
func (s *Service) Authenticate(ctx context.Context, secret string) (Caller, error) {
	hash := hashOf(secret)
	if caller, ok := s.cache.get(hash); ok {
		return caller, nil
	}
	sessionID, _, _ := strings.Cut(secret, ".")
	if hmac.Equal([]byte(secret), []byte(s.SessionToken(sessionID))) {
		return s.authenticateSession(ctx, sessionID)
	}
	return s.cache.load(hash, func() (Caller, error) {
		token, err := store.Read(ctx, s.db, func(v store.View) (store.Token, error) { return v.Tokens().ByHash(hash) })
		switch {
		case err != nil:
			return Caller{}, err
		case token.ID == "":
			return Caller{}, errNoToken
		case token.Revoked:
			return Caller{}, ErrRevoked
		}
		return callerOf(token), nil
	})
}

func (s *Service) authenticateSession(ctx context.Context, sessionID string) (Caller, error) {
	own, err := store.Read(ctx, s.db, func(v store.View) (session.Session, error) { return v.Sessions().Get(sessionID) })
	if own.Status == api.Ended || api.HasCode(err, api.CodeUnknownSession) {
		return Caller{}, errNoToken
	}
	return Caller{Actor: "agent:" + sessionID, Role: api.AgentRole, Tenant: own.Tenant, Agent: sessionID}, err
}

// SessionToken returns a session's own token. It is valid while the session has not ended.
func (s *Service) SessionToken(sessionID string) string {
	return fmt.Sprintf("%s.%.16x", sessionID, sign(s.signingKey, sessionID))
}

// PluginToken returns a new token with which a plugin in this process acts as an operator of one tenant.
func (s *Service) PluginToken(plugin, tenant string) string {
	secret := rand.Text()
	s.cache.add(hashOf(secret), Caller{Actor: "plugin:" + plugin, Role: api.OperatorRole, Tenant: tenant})
	return secret
}

// CheckAgentAccess allows an agent's request only on a session that the agent
// started. An agent may also make read-only requests on its own session.
func (s *Service) CheckAgentAccess(ctx context.Context, caller Caller, sessionID string, readOnly bool) error {
	target, err := store.Read(ctx, s.db, func(v store.View) (session.Session, error) { return v.Sessions().Get(sessionID) })
	switch {
	case err != nil && !api.HasCode(err, api.CodeUnknownSession):
		return err
	case err == nil && (target.Parent == caller.Agent || readOnly && target.ID == caller.Agent):
		return nil
	}
	return api.Forbidden("a session's own token reaches only the sessions that it started")
}

// hashOf returns the hash under which a token is stored. A token has 128 random
// bits, so the hash needs no salt and does not have to be slow.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
