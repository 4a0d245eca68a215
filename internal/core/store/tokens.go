package store

import (
	"time"

	"github.com/andon/andon/api"
)

// TokensTopic is woken when a named token is added.
const TokensTopic Topic = "tokens"

// Token is a stored token. It is either a named token, or a sign-in code or browser token that was derived from a
// named token. Tokens are read before the caller's tenant is known, so WithTenant does not apply to them.
type Token struct {
	api.TokenInfo
	Hash    string `json:"hash"`
	Parent  string `json:"parent,omitempty"`  // the named token that it was made from
	Folder  string `json:"folder,omitempty"`  // the data folder whose core.json has this token
	Revoked bool   `json:"revoked,omitempty"` // a revoked token is kept, so that no core can add it again
}

// TokenReader reads tokens and sign-in codes.
type TokenReader struct{ view View }

// Tokens returns the reader for this view.
func (v View) Tokens() TokenReader { return TokenReader{v} }

// TokenWriter saves, removes and revokes tokens.
type TokenWriter struct {
	TokenReader
	tx *Tx
}

// Tokens returns the writer for this transaction.
func (tx *Tx) Tokens() TokenWriter { return TokenWriter{tx.View.Tokens(), tx} }

// Save adds or replaces a token.
func (w TokenWriter) Save(token Token) error {
	if token.Parent == "" {
		w.tx.topics = append(w.tx.topics, TokensTopic)
	}
	return w.tx.conn.exec(`
		INSERT INTO tokens (id, hash, parent, state) VALUES (?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state`, token.ID, token.Hash, token.Parent, asJSON{token})
}

// AddCode stores a sign-in code with an expiry time, and deletes the expired codes of the same parent.
func (w TokenWriter) AddCode(code Token, lifetime time.Duration) error {
	now := time.Now()
	if err := w.tx.conn.exec(`DELETE FROM tokens WHERE parent = ? AND expires_at < ?`, code.Parent, now.UnixMicro()); err != nil {
		return err
	}
	return w.tx.conn.exec(`INSERT INTO tokens (id, hash, parent, expires_at, state) VALUES (?, ?, ?, ?, ?)`,
		code.ID, code.Hash, code.Parent, now.Add(lifetime).UnixMicro(), asJSON{code})
}

// Remove drops a sign-in code or a browser's token.
func (w TokenWriter) Remove(id string) error {
	return w.tx.conn.exec(`DELETE FROM tokens WHERE id = ?`, id)
}

// Revoke revokes a named token, and deletes the codes and tokens that were derived from it.
func (w TokenWriter) Revoke(token Token) error {
	token.Revoked = true
	if err := w.Save(token); err != nil {
		return err
	}
	return w.tx.conn.exec(`DELETE FROM tokens WHERE parent = ?`, token.ID)
}

// dropUnrevoked deletes the valid tokens. It does not revoke them, so each core can add the token from its own
// core.json again.
func (w TokenWriter) dropUnrevoked() error {
	return w.tx.conn.exec(`DELETE FROM tokens WHERE state ->> 'revoked' IS NULL`)
}

// Get reads a token by its id. It returns the zero value if there is none.
func (r TokenReader) Get(id string) (token Token, err error) {
	_, err = r.view.conn.one(`SELECT state FROM tokens WHERE id = ?`, []any{id}, asJSON{&token})
	return token, err
}

// ByHash reads a token by its hash. It returns the zero value if there is none.
func (r TokenReader) ByHash(hash string) (token Token, err error) {
	_, err = r.view.conn.one(`SELECT state FROM tokens WHERE hash = ? AND expires_at IS NULL`, []any{hash}, asJSON{&token})
	return token, err
}

// CodeByHash reads a sign-in code by its hash. It returns the zero value if there is none, or if it has expired.
func (r TokenReader) CodeByHash(hash string) (code Token, err error) {
	_, err = r.view.conn.one(`SELECT state FROM tokens WHERE hash = ? AND expires_at >= ?`, []any{hash, time.Now().UnixMicro()}, asJSON{&code})
	return code, err
}

// Named reads every tenant's named tokens, revoked ones too.
func (r TokenReader) Named() ([]Token, error) {
	return readJSONColumn[Token](r.view.conn, `SELECT state FROM tokens WHERE parent = ''`)
}
