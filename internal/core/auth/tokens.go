package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"iter"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

const tokenIDLength = 12

// CreateToken makes a named token. callersSecret is the token that asks for it.
func (c *Core) CreateToken(ctx context.Context, caller Caller, callersSecret string, request api.NewToken) (api.IssuedToken, error) {
	if err := request.Validate(); err != nil {
		return api.IssuedToken{}, err
	}
	tenant := cmp.Or(request.Tenant, caller.Tenant)
	if !caller.manages(tenant) {
		return api.IssuedToken{}, api.Forbidden("only the administrator makes tokens for another tenant")
	}
	if request.Role == api.MetricsRole && tenant != api.DefaultTenant {
		return api.IssuedToken{}, api.Forbidden("the metrics count every tenant, so only the default one has tokens for them")
	}
	// A repeat must get the same token, which is stored nowhere. So it is worked
	// out from what only the caller has: their own token, and their nonce.
	seed := cmp.Or(caller.Nonce, rand.Text())
	secretOf := func(id string) string { return base32.StdEncoding.EncodeToString(sign(callersSecret, id+seed)[:20]) }

	info, err := once(store.WithTenant(ctx, tenant), c, caller, []any{"token", request, hashOf(callersSecret)}, func(tx *store.Tx) (api.TokenInfo, error) {
		id := newID(tokenIDLength)
		info := api.TokenInfo{
			ID: id, Name: cmp.Or(request.Name, id), Role: request.Role, Tenant: tenant, CreatedAt: time.Now().UTC(), CreatedBy: caller.Actor,
		}
		if _, err := tokenInForce(tx.View, caller); err != nil {
			return info, err
		}
		if err := checkNameFree(tx.View, info); err != nil {
			return info, err
		}
		if _, err := tx.Append("", caller.Actor, api.TokenCreated{ID: id, Name: info.Name, Role: info.Role}); err != nil {
			return info, err
		}
		return info, tx.SaveToken(store.Token{TokenInfo: info, Hash: hashOf(secretOf(id))})
	})
	return api.IssuedToken{TokenInfo: info, Token: secretOf(info.ID)}, err
}

func (c Caller) manages(tenant string) bool { return c.Tenant == tenant || c.IsAdministrator() }

// tokenInForce keeps a request that was admitted just before a revocation from outliving it.
func tokenInForce(v store.View, caller Caller) (store.Token, error) {
	token, err := v.Token(caller.TokenID)
	if err == nil && (token.ID == "" || token.Revoked) {
		err = ErrRevoked
	}
	return token, err
}

func checkNameFree(v store.View, wanted api.TokenInfo) error {
	tokens, err := v.NamedTokens()
	if slices.ContainsFunc(tokens, func(t store.Token) bool { return !t.Revoked && t.Tenant == wanted.Tenant && t.Name == wanted.Name }) {
		return api.Conflict(api.CodeNameTaken, "there is a token named %s already", wanted.Name).WithHint("revoke it first, or choose another name")
	}
	return err
}

// Tokens lists those of the caller's tenant or, for the administrator, of all.
func (c *Core) Tokens(ctx context.Context, caller Caller) (api.TokenList, error) {
	tokens, err := store.Read(ctx, c.store, store.View.NamedTokens)
	list := api.TokenList{Tokens: []api.TokenInfo{}}
	for _, token := range tokens {
		if !token.Revoked && caller.manages(token.Tenant) {
			list.Tokens = append(list.Tokens, token.TokenInfo)
		}
	}
	slices.SortFunc(list.Tokens, func(a, b api.TokenInfo) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, err
}

// RevokeToken ends a named token, the browsers that it signed in, and every request of theirs that is open.
func (c *Core) RevokeToken(ctx context.Context, caller Caller, id string) (info api.TokenInfo, err error) {
	unknown := api.NotFound(api.CodeUnknownToken, "there is no token %.60q", id).WithHint("andon token lists them")
	token, err := store.Read(ctx, c.store, func(v store.View) (store.Token, error) { return v.Token(id) })
	switch {
	case err != nil:
		return info, err
	case token.ID == "" || token.Parent != "" || !caller.manages(token.Tenant):
		return info, unknown
	case id == c.access.operator:
		return info, api.Conflict(api.CodeOperatorToken, "this core's own token can't be revoked while it leads").
			WithHint("to replace it, on the core's machine run `andon shutdown`, delete %s in its data folder, and start it again", api.CoreFileName)
	}
	err = c.access.revoke(id, func() (err error) {
		info, err = once(store.WithTenant(ctx, token.Tenant), c, caller, []any{"revoke", id}, func(tx *store.Tx) (api.TokenInfo, error) {
			if now, err := tx.Token(id); err != nil || now.Revoked {
				return api.TokenInfo{}, cmp.Or[error](err, unknown)
			}
			if _, err := tx.Append("", caller.Actor, api.TokenRevoked{ID: id, Name: token.Name}); err != nil {
				return api.TokenInfo{}, err
			}
			return token.TokenInfo, tx.RevokeToken(token)
		})
		return err
	})
	return info, err
}

// Tenants gives each tenant once, those there now and then each new one, until ctx ends.
func (c *Core) Tenants(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for ctx.Err() == nil {
			changed := c.store.Changed(store.TokensTopic)
			var retry <-chan time.Time
			tokens, err := store.Read(ctx, c.store, store.View.NamedTokens)
			if err != nil {
				retry = time.After(time.Second)
			}
			for _, token := range tokens {
				if !seen[token.Tenant] && !yield(token.Tenant) {
					return
				}
				seen[token.Tenant] = true
			}
			select {
			case <-changed:
			case <-retry:
			case <-ctx.Done():
			}
		}
	}
}
