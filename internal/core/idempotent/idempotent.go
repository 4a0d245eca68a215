// Package idempotent makes a request to the core safe to repeat. A request that
// comes again with the same idempotency key changes nothing, and gets the answer
// of the first attempt. Start reading at Update.
package idempotent

import (
	"context"

	"github.com/andon/andon/internal/core/store"
)

// Request identifies one request across its repeats.
type Request struct {
	key     string
	content []any
}

// NewRequest ties an idempotency key to the content of a request. A key that comes
// again with other content is refused. An empty key turns the protection off.
//
// A hash of the content's JSON is stored, so a route's content must keep its shape across releases.
func NewRequest(key string, content ...any) Request { return Request{key: key, content: content} }

// Update runs write in a transaction, and stores the answer in the same transaction.
// If the request was made before, it returns the earlier answer and does not run write.
func Update[T any](ctx context.Context, db *store.Store, request Request, write func(*store.Tx) (T, error)) (T, error) {
	var answer T
	storedKey, err := store.NewIdempotencyKey(request.key, request.content...)
	if err != nil {
		return answer, err
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		isRepeat, err := tx.IdempotencyKeys().Recall(storedKey, &answer)
		if isRepeat || err != nil {
			return err
		}
		answer, err = write(tx)
		if err != nil {
			return err
		}
		return tx.IdempotencyKeys().Remember(storedKey, answer)
	})
	return answer, err
}

// Lookup returns the earlier answer to a request, if it is a repeat. A request
// that has side effects before its Update calls this first.
func Lookup[T any](ctx context.Context, db *store.Store, request Request) (answer T, isRepeat bool, err error) {
	storedKey, err := store.NewIdempotencyKey(request.key, request.content...)
	if err != nil {
		return answer, false, err
	}
	isRepeat, err = store.Read(ctx, db, func(v store.View) (bool, error) { return v.IdempotencyKeys().Recall(storedKey, &answer) })
	return answer, isRepeat, err
}

// Call runs call, which acts outside the store. It then runs record in the transaction that stores the idempotency key.
//
// Two attempts that overlap may both run call, so running it twice must be harmless. A
// later repeat does not run call, because that could undo the effect of a newer request.
func Call(ctx context.Context, db *store.Store, request Request, call func() error, record func(*store.Tx) error) error {
	if _, isRepeat, err := Lookup[any](ctx, db, request); isRepeat || err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	_, err := Update(ctx, db, request, func(tx *store.Tx) (any, error) { return nil, record(tx) })
	return err
}
