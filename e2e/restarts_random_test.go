package e2e_test

import (
	"context"

	"github.com/andon/andon/e2e"
)

func persist[T any](ctx context.Context, call func(context.Context) (T, error), _ any) (T, error) {
	return e2e.Persist(ctx, call)
}
