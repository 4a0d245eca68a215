package auth

import (
	"context"
	"encoding/hex"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/store"
)

// givenTokenOwner takes the place of a folder's id for a token that the operator
// chose. All cores share this owner, so choosing a new token replaces the old token for every core.
const givenTokenOwner = "given"

// leaderURLSetting is the store's setting from which standbys read the leader's URL.
const leaderURLSetting = "leader's url"

const codeGivenTokenUnusable = "given_token_unusable"

// Enroll stores the operator's token of a data folder, so that it works whichever core
// is the leader. In a shared store it also saves the built-in worker's token, and this
// core's URL for the standbys. It returns the operator. Call it before any request.
func (s *Service) Enroll(ctx context.Context, folder *datadir.Folder, url string) (operator Caller, err error) {
	err = s.db.Update(ctx, func(tx *store.Tx) error {
		token, err := s.saveOperatorToken(tx, folder)
		operator = callerOf(token)
		s.operatorTokenID = token.ID
		if err != nil || !s.db.Shared() {
			return err
		}
		workerToken := token
		workerToken.ID = token.ID + "-worker"
		workerToken.Parent = token.ID
		workerToken.Role = api.WorkerRole
		workerToken.Hash = hashOf(BuiltInWorkerToken(folder))
		return errors.Join(tx.Tokens().Save(workerToken), tx.Settings().Set(leaderURLSetting, url))
	})
	return operator, err
}

// saveOperatorToken stores the folder's token, unless the store has it already.
func (s *Service) saveOperatorToken(tx *store.Tx, folder *datadir.Folder) (store.Token, error) {
	token, err := tx.Tokens().ByHash(hashOf(folder.Token()))
	switch {
	case err != nil:
		return token, err
	case token.ID != "" && !token.Revoked && token.Folder != "":
		return token, nil
	case token.ID != "" && folder.TokenWasGiven():
		return token, api.Failure(codeGivenTokenUnusable, "the operator's token that was given has been revoked, or is a named one").
			WithHint("put a new one in ANDON_OPERATOR_TOKEN; make one with `openssl rand -hex 24`")
	case token.ID != "":
		folder.ReplaceToken()
	}
	owner := folder.ID()
	if folder.TokenWasGiven() {
		owner = givenTokenOwner
	}
	if err := s.revokeReplacedTokens(tx, owner, folder.ID()); err != nil {
		return token, err
	}
	token = store.Token{Hash: hashOf(folder.Token()), Folder: owner, TokenInfo: api.TokenInfo{
		ID: randomid.New(tokenIDLength), Name: "core-" + owner, Role: api.OperatorRole, Tenant: api.DefaultTenant,
		CreatedAt: time.Now().UTC(), CreatedBy: store.CoreActor,
	}}
	return token, tx.Tokens().Save(token)
}

// revokeReplacedTokens revokes the earlier tokens of an owner or a folder, and the browser tokens made
// from them. A store that is not shared has only one folder, so in that case all earlier operator tokens
// are revoked.
func (s *Service) revokeReplacedTokens(tx *store.Tx, owner, folderID string) error {
	tokens, err := tx.Tokens().Named()
	if err != nil {
		return err
	}
	for _, token := range tokens {
		isReplaced := token.Folder == owner || token.Folder == folderID || !s.db.Shared()
		if token.Folder == "" || token.Revoked || !isReplaced {
			continue
		}
		if err := tx.Tokens().Revoke(token); err != nil {
			return err
		}
	}
	return nil
}

// BuiltInWorkerToken returns the token with which a core's built-in worker connects to
// the leader. It is derived from the operator's token, and is revoked together with the operator's token.
func BuiltInWorkerToken(folder *datadir.Folder) string {
	return hex.EncodeToString(sign(folder.Token(), "built-in worker"))
}

// FindLeader returns the URL of the core that last became the leader.
// It fails if the database does not know the token yet.
func FindLeader(ctx context.Context, database, secret string) (url string, err error) {
	err = store.Peek(ctx, database, func(v store.View) error {
		token, err := v.Tokens().ByHash(hashOf(secret))
		if err != nil {
			return err
		}
		if token.ID == "" {
			return errNoToken
		}
		url, err = v.Settings().Get(leaderURLSetting)
		return err
	})
	return url, err
}

// MayScrape reports whether a token may read the metrics. It is for a standby, which
// has no open store. It returns false if the database can't be reached.
func MayScrape(ctx context.Context, database, secret string) bool {
	var token store.Token
	_ = store.Peek(ctx, database, func(v store.View) (err error) {
		token, err = v.Tokens().ByHash(hashOf(secret))
		return err
	})
	return token.Role == api.MetricsRole && !token.Revoked
}
