package core

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// anyFolder has a token that the operator chose. A new choice replaces it for every core.
const anyFolder = "given"

const leaderSetting = "leader's url"

// Enroll makes a data folder known to the store, so that its operator's token
// holds whichever core leads, and leaves this core's URL there for the standbys.
// It gives that operator. Call it before any request.
func (c *Core) Enroll(ctx context.Context, folder *Folder, url string) (operator Caller, err error) {
	err = c.store.Update(ctx, func(tx *store.Tx) error {
		token, err := c.enrollToken(tx, folder)
		operator, c.access.operator = callerOf(token), token.ID
		if err != nil || !c.sharesStore() {
			return err
		}
		token.ID, token.Parent, token.Role, token.Hash = token.ID+"-worker", token.ID, api.WorkerRole, hashOf(folder.WorkerToken())
		return errors.Join(tx.SaveToken(token), tx.Set(leaderSetting, url))
	})
	return operator, err
}

// FindLeader gives the URL of the core that last took the lead, if it would take this token.
func FindLeader(ctx context.Context, database, token string) (url string, err error) {
	err = store.Peek(ctx, database, func(v store.View) error {
		if known, err := v.TokenByHash(hashOf(token)); err != nil || known.ID == "" {
			return cmp.Or[error](err, errNoToken)
		}
		url, err = v.Setting(leaderSetting)
		return err
	})
	return url, err
}

// MayScrape tells a standby whether a token is for the metrics.
func MayScrape(ctx context.Context, database, token string) (may bool) {
	_ = store.Peek(ctx, database, func(v store.View) error { // With the database away, only the core's own token will do.
		known, err := v.TokenByHash(hashOf(token))
		may = known.Role == api.MetricsRole && !known.Revoked
		return err
	})
	return may
}

func (c *Core) sharesStore() bool { return c.options.Database != "" }

// enrollToken also ends the token that the folder had before, with its browsers.
func (c *Core) enrollToken(tx *store.Tx, folder *Folder) (store.Token, error) {
	token, err := tx.TokenByHash(hashOf(folder.Token()))
	switch {
	case err != nil:
		return token, err
	case token.ID != "" && !token.Revoked && token.Folder != "":
		return token, nil
	case token.ID != "" && folder.given:
		return token, errors.New("the operator's token that was given has been revoked, or is a named one\n" +
			"put a new one in ANDON_OPERATOR_TOKEN; make one with `openssl rand -hex 24`")
	case token.ID != "":
		folder.replaceToken()
	}
	owner := folder.id
	if folder.given {
		owner = anyFolder
	}
	earlier, err := tx.NamedTokens()
	for _, old := range earlier {
		if err == nil && old.Folder != "" && !old.Revoked && (old.Folder == owner || old.Folder == folder.id || !c.sharesStore()) {
			err = tx.RevokeToken(old)
		}
	}
	if err != nil {
		return token, err
	}
	token = store.Token{Hash: hashOf(folder.Token()), Folder: owner, TokenInfo: api.TokenInfo{
		ID: newID(tokenIDLength), Name: "core-" + owner, Role: api.OperatorRole, Tenant: api.DefaultTenant,
		CreatedAt: time.Now().UTC(), CreatedBy: coreActor,
	}}
	return token, tx.SaveToken(token)
}
