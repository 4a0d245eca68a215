package auth

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/store"
)

// codeLifetime is how long a sign-in link works.
const codeLifetime = 10 * time.Minute

var errBadCode = api.NewProblem(http.StatusUnauthorized, api.CodeBadCode, "this sign-in link was used already, or has expired").
	WithHint("run andon for a new one")

// NewSignInCode returns a code that a browser can exchange for a token of its own.
// That token has the same rights as the caller's token, and is revoked when the caller's token is revoked.
func (s *Service) NewSignInCode(ctx context.Context, caller Caller) (api.SignInCode, error) {
	secret := rand.Text()
	err := s.db.Update(store.WithPriority(ctx, store.Urgent), func(tx *store.Tx) error {
		parent, err := readValidToken(tx.View, caller)
		if err != nil {
			return err
		}
		code := parent
		code.ID = randomid.New(tokenIDLength)
		code.Hash = hashOf(secret)
		code.Parent = parent.ID
		return tx.Tokens().AddCode(code, codeLifetime)
	})
	return api.SignInCode{Code: secret}, err
}

// SignIn exchanges a code for a browser's token. Each code works once.
func (s *Service) SignIn(ctx context.Context, code api.SignInCode) (api.Token, error) {
	findCode := func(v store.View) (store.Token, error) {
		found, err := v.Tokens().CodeByHash(hashOf(code.Code))
		if err == nil && found.ID == "" {
			err = errBadCode
		}
		return found, err
	}
	// Anyone can call this, so a wrong code is refused before it can keep the store's writer busy.
	if _, err := store.Read(ctx, s.db, findCode); err != nil {
		return api.Token{}, err
	}
	secret := rand.Text()
	err := s.db.Update(store.WithPriority(ctx, store.Urgent), func(tx *store.Tx) error {
		token, err := findCode(tx.View)
		if err != nil {
			return err
		}
		if err := tx.Tokens().Remove(token.ID); err != nil {
			return err
		}
		token.Hash = hashOf(secret)
		token.CreatedAt = time.Now().UTC()
		return tx.Tokens().Save(token)
	})
	return api.Token{Token: secret}, err
}

// SignOut revokes the browser's token that the caller sent.
func (s *Service) SignOut(ctx context.Context, caller Caller) error {
	if caller.browserTokenID == "" {
		return api.Conflict(api.CodeNotABrowser, "only a browser's token can sign out").WithHint("andon token revoke ends a named one")
	}
	return s.cache.revoke(caller.browserTokenID, func() error {
		return s.db.Update(ctx, func(tx *store.Tx) error { return tx.Tokens().Remove(caller.browserTokenID) })
	})
}
