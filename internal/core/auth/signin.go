package core

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// codeLife is how long a sign-in link works.
const codeLife = 10 * time.Minute

var errBadCode = api.NewProblem(http.StatusUnauthorized, api.CodeBadCode, "this sign-in link was used already, or has expired").
	WithHint("run andon for a new one")

// NewSignInCode makes a code that a browser can trade for a token of its own,
// which reaches as far as the caller's and ends with it.
func (c *Core) NewSignInCode(ctx context.Context, caller Caller) (api.SignInCode, error) {
	secret := rand.Text()
	return api.SignInCode{Code: secret}, c.store.Update(urgently(ctx), func(tx *store.Tx) error {
		code, err := tokenInForce(tx.View, caller)
		if err != nil {
			return err
		}
		code.ID, code.Hash, code.Parent = newID(tokenIDLength), hashOf(secret), code.ID
		return tx.AddCode(code, codeLife)
	})
}

// SignIn uses up a code.
func (c *Core) SignIn(ctx context.Context, code api.SignInCode) (api.Token, error) {
	find := func(v store.View) (store.Token, error) {
		found, err := v.CodeByHash(hashOf(code.Code))
		if err == nil && found.ID == "" {
			err = errBadCode
		}
		return found, err
	}
	// Anyone can call this, and a wrong code must not hold up the writer.
	if _, err := store.Read(ctx, c.store, find); err != nil {
		return api.Token{}, err
	}
	secret := rand.Text()
	return api.Token{Token: secret}, c.store.Update(urgently(ctx), func(tx *store.Tx) error {
		token, err := find(tx.View)
		if err == nil {
			err = tx.RemoveToken(token.ID)
		}
		if err != nil {
			return err
		}
		token.Hash, token.CreatedAt = hashOf(secret), time.Now().UTC()
		return tx.SaveToken(token)
	})
}

// SignOut revokes a browser's token.
func (c *Core) SignOut(ctx context.Context, caller Caller) error {
	if caller.browser == "" {
		return api.Conflict(api.CodeNotABrowser, "only a browser's token can sign out").WithHint("andon token revoke ends a named one")
	}
	return c.access.revoke(caller.browser, func() error {
		return c.store.Update(ctx, func(tx *store.Tx) error { return tx.RemoveToken(caller.browser) })
	})
}
