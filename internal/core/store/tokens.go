package store

import "time"

// AddToken keeps the hash of a token that stands for actor.
func (tx *Tx) AddToken(hash []byte, actor string) error {
	return tx.conn.exec(`INSERT INTO tokens VALUES (?, ?, ?)`, hash, actor, time.Now().UnixMicro())
}

// RemoveToken revokes a token.
func (tx *Tx) RemoveToken(hash []byte) error {
	return tx.conn.exec(`DELETE FROM tokens WHERE hash = ?`, hash)
}

// TokenActor reads who a token stands for, or "" for nobody.
func (v View) TokenActor(hash []byte) (actor string, err error) {
	_, err = v.conn.one(`SELECT actor FROM tokens WHERE hash = ?`, []any{hash}, &actor)
	return actor, err
}
