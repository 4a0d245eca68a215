package git

import (
	"context"
	"sync"
)

// gate is a mutex whose wait ends with a context. Its zero value is open.
type gate struct {
	once sync.Once
	held chan struct{}
}

func (g *gate) enter(ctx context.Context) error {
	g.once.Do(func() { g.held = make(chan struct{}, 1) })
	select {
	case g.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) leave() { <-g.held }

// keyed holds a T for each folder, made on first use.
type keyed[T any] struct{ values sync.Map }

func (k *keyed[T]) get(dir string) *T {
	value, _ := k.values.LoadOrStore(dir, new(T))
	return value.(*T)
}

func (k *keyed[T]) drop(dir string) { k.values.Delete(dir) }
