package store

import (
	"time"

	"github.com/andon/andon/api"
)

// TokensTopic is woken when a named token is added.
const TokensTopic Topic = "tokens"

// Token is a named token, or a sign-in code or a browser's token that was made
// from one. Tokens are read before the tenant is known, so no context confines them.
type Token struct {
	api.TokenInfo
	Hash    string `json:"hash"`
	Parent  string `json:"parent,omitempty"`  // the named token that it was made from
	Folder  string `json:"folder,omitempty"`  // the data folder whose core.json has it
	Revoked bool   `json:"revoked,omitempty"` // it is kept, so that no core can bring it back
}

// SaveToken adds or replaces a token.
func (tx *Tx) SaveToken(token Token) error {
	if token.Parent == "" {
		tx.topics = append(tx.topics, TokensTopic)
	}
	return tx.conn.exec(`
		INSERT INTO tokens (id, hash, parent, state) VALUES (?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state`, token.ID, token.Hash, token.Parent, asJSON{token})
}

// AddCode keeps a sign-in code until it expires, and drops those that have.
func (tx *Tx) AddCode(code Token, life time.Duration) error {
	now := time.Now()
	if err := tx.conn.exec(`DELETE FROM tokens WHERE parent = ? AND expires_at < ?`, code.Parent, now.UnixMicro()); err != nil {
		return err
	}
	return tx.conn.exec(`INSERT INTO tokens (id, hash, parent, expires_at, state) VALUES (?, ?, ?, ?, ?)`,
		code.ID, code.Hash, code.Parent, now.Add(life).UnixMicro(), asJSON{code})
}

// RemoveToken drops a sign-in code or a browser's token.
func (tx *Tx) RemoveToken(id string) error {
	return tx.conn.exec(`DELETE FROM tokens WHERE id = ?`, id)
}

// RevokeToken ends a named token, and all that was made from it.
func (tx *Tx) RevokeToken(token Token) error {
	token.Revoked = true
	if err := tx.SaveToken(token); err != nil {
		return err
	}
	return tx.conn.exec(`DELETE FROM tokens WHERE parent = ?`, token.ID)
}

// dropTokensInForce revokes none, so each core takes up the token in its own core.json again.
func (tx *Tx) dropTokensInForce() error {
	return tx.conn.exec(`DELETE FROM tokens WHERE state ->> 'revoked' IS NULL`)
}

// Token reads a token by its id. It is zero if there is none.
func (v View) Token(id string) (token Token, err error) {
	_, err = v.conn.one(`SELECT state FROM tokens WHERE id = ?`, []any{id}, asJSON{&token})
	return token, err
}

// TokenByHash reads a token. It is zero if there is none.
func (v View) TokenByHash(hash string) (token Token, err error) {
	_, err = v.conn.one(`SELECT state FROM tokens WHERE hash = ? AND expires_at IS NULL`, []any{hash}, asJSON{&token})
	return token, err
}

// CodeByHash reads a sign-in code. It is zero if there is none, or it has expired.
func (v View) CodeByHash(hash string) (code Token, err error) {
	_, err = v.conn.one(`SELECT state FROM tokens WHERE hash = ? AND expires_at >= ?`, []any{hash, time.Now().UnixMicro()}, asJSON{&code})
	return code, err
}

// NamedTokens reads every tenant's named tokens, revoked ones too.
func (v View) NamedTokens() ([]Token, error) {
	return documents[Token](v.conn, `SELECT state FROM tokens WHERE parent = ''`)
}
