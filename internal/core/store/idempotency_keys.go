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

// idempotencyKeyRetention is how long an idempotency key is kept, and so how long a request can safely be repeated.
const idempotencyKeyRetention = 7 * 24 * time.Hour

// IdempotencyKey is an idempotency key, tied to the request that it came with. The zero value stands for a request without
// a key.
type IdempotencyKey struct{ hash, fingerprint []byte }

// NewIdempotencyKey ties an idempotency key to a request. The key itself is not stored. The request's fingerprint is an HMAC
// made with the key, so someone who reads the store can't use the fingerprint to guess the request's secrets.
func NewIdempotencyKey(key string, request ...any) (IdempotencyKey, error) {
	if key == "" {
		return IdempotencyKey{}, nil
	}
	hash := sha256.Sum256([]byte(key))
	fingerprint := hmac.New(sha256.New, []byte(key))
	err := json.NewEncoder(fingerprint).Encode(request)
	return IdempotencyKey{hash[:], fingerprint.Sum(nil)}, err
}

// IdempotencyReader reads the responses that are stored under idempotency keys, in the table "nonces".
type IdempotencyReader struct{ view View }

// IdempotencyKeys returns the reader for this view.
func (v View) IdempotencyKeys() IdempotencyReader { return IdempotencyReader{v} }

// IdempotencyWriter stores answers under idempotency keys.
type IdempotencyWriter struct {
	IdempotencyReader
	tx *Tx
}

// IdempotencyKeys returns the writer for this transaction.
func (tx *Tx) IdempotencyKeys() IdempotencyWriter {
	return IdempotencyWriter{tx.View.IdempotencyKeys(), tx}
}

// Recall reports whether the key was used before and, if so, decodes the stored answer into answer. It returns
// api.ErrNonceReused if the key came with a different request.
func (r IdempotencyReader) Recall(key IdempotencyKey, answer any) (used bool, err error) {
	if key.hash == nil {
		return false, nil
	}
	var fingerprint []byte
	var text string
	used, err = r.view.conn.one(`SELECT fingerprint, answer FROM nonces WHERE hash = ? AND tenant = ?`,
		[]any{key.hash, cmp.Or(r.view.conn.tenant, api.DefaultTenant)}, &fingerprint, &text)
	switch {
	case err != nil || !used:
		return false, err
	case !bytes.Equal(fingerprint, key.fingerprint):
		return true, api.ErrNonceReused
	}
	return true, json.Unmarshal(storedJSON(text), answer)
}

// Remember stores the answer to the request that had this key.
func (w IdempotencyWriter) Remember(key IdempotencyKey, answer any) error {
	if key.hash == nil {
		return nil
	}
	return w.tx.conn.exec(`INSERT INTO nonces VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		key.hash, cmp.Or(w.tx.conn.tenant, api.DefaultTenant), key.fingerprint, asJSON{answer}, time.Now().UnixMicro())
}

// DeleteExpired deletes old idempotency keys, the finished tasks that their answers refer to, and old environment
// variables that belong to no session.
func (tx *Tx) DeleteExpired(now time.Time) error {
	before := now.Add(-idempotencyKeyRetention).UnixMicro()
	if err := tx.conn.exec(`DELETE FROM nonces WHERE used_at < ?`, before); err != nil {
		return err
	}
	// These remain if a core dies after it saves the variables, but before it creates the session.
	if err := tx.conn.acrossTenants().exec(`DELETE FROM envs WHERE saved_at < ? AND session_id NOT IN (SELECT id FROM sessions)`, before); err != nil {
		return err
	}
	return tx.conn.exec(`DELETE FROM tasks WHERE done_at < ?`, before)
}
