package store

import (
	"context"
	"sync"
)

// Topic is a part of the store that a reader can wait on.
type Topic string

// The topics that belong to no one session.
const (
	LogTopic   Topic = "log"   // an event was appended
	NewsTopic  Topic = "news"  // one that is not the audit of an input
	QueueTopic Topic = "queue" // a task was added, given back or finished
)

// SessionTopic is woken when that session's state changes.
func SessionTopic(id string) Topic { return Topic("session " + id) }

// Changed gives a channel that closes at the topic's next commit. Take it
// before reading, so that no commit falls between the read and the wait.
func (s *Store) Changed(topic Topic) <-chan struct{} { return s.bus.next(topic) }

// bus only wakes readers. They fetch what is new themselves, so a slow one
// costs no memory and misses nothing.
type bus struct {
	mu      sync.Mutex
	waiting map[Topic]chan struct{}
}

func (b *bus) next(topic Topic) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = map[Topic]chan struct{}{}
	}
	if b.waiting[topic] == nil {
		b.waiting[topic] = make(chan struct{})
	}
	return b.waiting[topic]
}

func (b *bus) wake(topics []Topic) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		if waiters, ok := b.waiting[topic]; ok {
			close(waiters)
			delete(b.waiting, topic)
		}
	}
}

func (b *bus) wakeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, waiters := range b.waiting {
		close(waiters)
	}
	clear(b.waiting)
}

// Await reads the store at each commit to a topic, until fn is satisfied. If ctx
// ends first, it gives the last thing read along with the error.
func Await[T any](ctx context.Context, s *Store, topic Topic, fn func(View) (T, bool, error)) (T, error) {
	for {
		changed, satisfied := s.Changed(topic), false
		result, err := Read(context.WithoutCancel(ctx), s, func(v View) (result T, err error) {
			result, satisfied, err = fn(v)
			return result, err
		})
		if err != nil || satisfied {
			return result, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
