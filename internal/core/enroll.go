package core

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// anyFolder has a token that the operator chose. A new choice replaces it for every core.
const anyFolder = "given"

// Enroll makes a data folder known to the store, so that its operator's token
// holds whichever core leads. It gives that operator. Call it before any request.
func (c *Core) Enroll(ctx context.Context, folder *Folder) (operator Caller, err error) {
	err = c.store.Update(ctx, func(tx *store.Tx) error {
		token, err := c.enrollToken(tx, folder)
		if err != nil {
			return err
		}
		operator, c.access.operator = callerOf(token), token.ID
		return nil
	})
	return operator, err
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
		return token, errors.New("the operator's token that was given has been revoked, or is a named one\ngive a new one")
	case token.ID != "":
		folder.file.Token = rand.Text()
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
