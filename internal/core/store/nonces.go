package store

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/andon/andon/api"
)

// nonceLife is how long a change can be repeated safely.
const nonceLife = 7 * 24 * time.Hour

// Nonce is a confirm nonce, tied to the request that it came with. The zero
// value stands for a request without one.
type Nonce struct{ hash, fingerprint []byte }

// NewNonce ties key to a request. The key itself is not stored, and the
// fingerprint is made with it, so the store can't be used to guess a request's secrets.
func NewNonce(key string, request ...any) (Nonce, error) {
	if key == "" {
		return Nonce{}, nil
	}
	hash, fingerprint := sha256.Sum256([]byte(key)), hmac.New(sha256.New, []byte(key))
	err := json.NewEncoder(fingerprint).Encode(request)
	return Nonce{hash[:], fingerprint.Sum(nil)}, err
}

// NonceReader reads the answers that are stored under idempotency keys.
type NonceReader struct{ view View }

// Nonces returns the reader for this view.
func (v View) Nonces() NonceReader { return NonceReader{v} }

// NonceWriter stores answers under idempotency keys.
type NonceWriter struct {
	NonceReader
	tx *Tx
}

// Nonces returns the writer for this transaction.
func (tx *Tx) Nonces() NonceWriter { return NonceWriter{tx.View.Nonces(), tx} }

// Recall fills answer with what this nonce got before, if it was used.
func (r NonceReader) Recall(nonce Nonce, answer any) (used bool, err error) {
	if nonce.hash == nil {
		return false, nil
	}
	var fingerprint []byte
	var text string
	used, err = r.view.conn.one(`SELECT fingerprint, answer FROM nonces WHERE hash = ? AND tenant = ?`,
		[]any{nonce.hash, cmp.Or(r.view.conn.tenant, api.DefaultTenant)}, &fingerprint, &text)
	switch {
	case err != nil || !used:
		return false, err
	case !bytes.Equal(fingerprint, nonce.fingerprint):
		return true, api.ErrNonceReused
	}
	return true, json.Unmarshal(storedJSON(text), answer)
}

// Remember keeps the answer that a nonce got.
func (w NonceWriter) Remember(nonce Nonce, answer any) error {
	if nonce.hash == nil {
		return nil
	}
	return w.tx.conn.exec(`INSERT INTO nonces VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		nonce.hash, cmp.Or(w.tx.conn.tenant, api.DefaultTenant), nonce.fingerprint, asJSON{answer}, time.Now().UnixMicro())
}

// Forget drops old nonces, and the finished tasks that their answers point to.
func (tx *Tx) DeleteExpired(now time.Time) error {
	before := now.Add(-nonceLife).UnixMicro()
	if err := tx.conn.exec(`DELETE FROM nonces WHERE used_at < ?`, before); err != nil {
		return err
	}
	// A core that died between saving an env and making its session leaves the env behind.
	if err := tx.conn.acrossTenants().exec(`DELETE FROM envs WHERE saved_at < ? AND session_id NOT IN (SELECT id FROM sessions)`, before); err != nil {
		return err
	}
	return tx.conn.exec(`DELETE FROM tasks WHERE done_at < ?`, before)
}
