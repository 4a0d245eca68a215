package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"iter"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/store"
)

const (
	tokenIDLength = 12
	// secretBytes is the length of a named token before it is encoded.
	secretBytes = 20
	// tenantsRetryDelay is how long Tenants waits after a failed read.
	tenantsRetryDelay = time.Second
)

// CreateToken creates a named token. callerSecret is the token that the caller sent.
func (s *Service) CreateToken(ctx context.Context, caller Caller, callerSecret string, request api.NewToken) (api.IssuedToken, error) {
	if err := request.Validate(); err != nil {
		return api.IssuedToken{}, err
	}
	tenant := cmp.Or(request.Tenant, caller.Tenant)
	if !caller.managesTenant(tenant) {
		return api.IssuedToken{}, api.Forbidden("only the administrator makes tokens for another tenant")
	}
	if request.Role == api.MetricsRole && tenant != api.DefaultTenant {
		return api.IssuedToken{}, api.Forbidden("the metrics count every tenant, so only the default one has tokens for them")
	}
	// A repeated request must get the same token, but the token is not stored. So it is
	// derived from two things that only the caller has: their own token and the idempotency key.
	seed := cmp.Or(caller.IdempotencyKey, rand.Text())
	secretOf := func(id string) string {
		return base32.StdEncoding.EncodeToString(sign(callerSecret, id+seed)[:secretBytes])
	}

	key := caller.Request("token", request, hashOf(callerSecret))
	info, err := idempotent.Update(store.WithTenant(ctx, tenant), s.db, key, func(tx *store.Tx) (api.TokenInfo, error) {
		id := randomid.New(tokenIDLength)
		info := api.TokenInfo{
			ID: id, Name: cmp.Or(request.Name, id), Role: request.Role, Tenant: tenant, CreatedAt: time.Now().UTC(), CreatedBy: caller.Actor,
		}
		if _, err := readValidToken(tx.View, caller); err != nil {
			return info, err
		}
		if err := checkNameFree(tx.View, info); err != nil {
			return info, err
		}
		if _, err := tx.Append("", caller.Actor, api.TokenCreated{ID: id, Name: info.Name, Role: info.Role}); err != nil {
			return info, err
		}
		return info, tx.Tokens().Save(store.Token{TokenInfo: info, Hash: hashOf(secretOf(id))})
	})
	return api.IssuedToken{TokenInfo: info, Token: secretOf(info.ID)}, err
}

// readValidToken reads the caller's token again inside a transaction. Otherwise a request
// that was authenticated just before a revocation could create a token that stays valid after the revocation.
func readValidToken(v store.View, caller Caller) (store.Token, error) {
	token, err := v.Tokens().Get(caller.TokenID)
	if err == nil && (token.ID == "" || token.Revoked) {
		err = ErrRevoked
	}
	return token, err
}

func checkNameFree(v store.View, wanted api.TokenInfo) error {
	tokens, err := v.Tokens().Named()
	if slices.ContainsFunc(tokens, func(t store.Token) bool { return !t.Revoked && t.Tenant == wanted.Tenant && t.Name == wanted.Name }) {
		return api.Conflict(api.CodeNameTaken, "there is a token named %s already", wanted.Name).WithHint("revoke it first, or choose another name")
	}
	return err
}

// Tokens lists the valid tokens of the caller's tenant, oldest first. The administrator gets the tokens
// of every tenant.
func (s *Service) Tokens(ctx context.Context, caller Caller) (api.TokenList, error) {
	tokens, err := store.Read(ctx, s.db, func(v store.View) ([]store.Token, error) { return v.Tokens().Named() })
	list := api.TokenList{Tokens: []api.TokenInfo{}}
	for _, token := range tokens {
		if !token.Revoked && caller.managesTenant(token.Tenant) {
			list.Tokens = append(list.Tokens, token.TokenInfo)
		}
	}
	slices.SortFunc(list.Tokens, func(a, b api.TokenInfo) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, err
}

// RevokeToken revokes a named token and the browser tokens made from it, and cancels their open requests.
func (s *Service) RevokeToken(ctx context.Context, caller Caller, id string) (info api.TokenInfo, err error) {
	errUnknown := api.NotFound(api.CodeUnknownToken, "there is no token %.60q", id).WithHint("andon token lists them")
	token, err := store.Read(ctx, s.db, func(v store.View) (store.Token, error) { return v.Tokens().Get(id) })
	switch {
	case err != nil:
		return info, err
	case token.ID == "" || token.Parent != "" || !caller.managesTenant(token.Tenant):
		return info, errUnknown
	case id == s.operatorTokenID:
		return info, api.Conflict(api.CodeOperatorToken, "this core's own token can't be revoked while it leads").
			WithHint("to replace it, on the core's machine run `andon shutdown`, delete %s in its data folder, and start it again", api.CoreFileName)
	}
	revoke := func(tx *store.Tx) (api.TokenInfo, error) {
		current, err := tx.Tokens().Get(id)
		if err != nil {
			return api.TokenInfo{}, err
		}
		if current.Revoked {
			return api.TokenInfo{}, errUnknown
		}
		if _, err := tx.Append("", caller.Actor, api.TokenRevoked{ID: id, Name: token.Name}); err != nil {
			return api.TokenInfo{}, err
		}
		return token.TokenInfo, tx.Tokens().Revoke(token)
	}
	err = s.cache.revoke(id, func() (err error) {
		info, err = idempotent.Update(store.WithTenant(ctx, token.Tenant), s.db, caller.Request("revoke", id), revoke)
		return err
	})
	return info, err
}

// Tenants yields each tenant once: first those that exist, and then each new one, until ctx ends.
// A tenant exists from the creation of its first token.
func (s *Service) Tenants(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for ctx.Err() == nil {
			changed := s.db.Changed(store.TokensTopic)
			var retry <-chan time.Time
			tokens, err := store.Read(ctx, s.db, func(v store.View) ([]store.Token, error) { return v.Tokens().Named() })
			if err != nil {
				retry = time.After(tenantsRetryDelay)
			}
			for _, token := range tokens {
				if seen[token.Tenant] {
					continue
				}
				seen[token.Tenant] = true
				if !yield(token.Tenant) {
					return
				}
			}
			select {
			case <-changed:
			case <-retry:
			case <-ctx.Done():
			}
		}
	}
}
