package store

import (
	"context"
	"sync"

	"github.com/andon/andon/api"
)

// Topic is a part of the store that a reader can wait on.
type Topic string

// QueueTopic is woken when a task is finished.
const QueueTopic Topic = "queue"

// SessionTopic is woken when that session's state changes.
func SessionTopic(id string) Topic { return Topic("session " + id) }

// Changed gives a channel that closes at the topic's next commit. Take it
// before reading, so that no commit falls between the read and the wait.
func (s *Store) Changed(topic Topic) <-chan struct{} { return s.bus.next(topic) }

// bus only wakes readers. They fetch what is new themselves, so a slow one
// costs no memory and misses nothing.
type bus struct {
	mu        sync.Mutex
	waiting   map[Topic]chan struct{}
	followers map[*follower]bool
}

func newBus() *bus {
	return &bus{waiting: map[Topic]chan struct{}{}, followers: map[*follower]bool{}}
}

func (b *bus) addFollower(f *follower) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.followers[f] = true
}

func (b *bus) removeFollower(f *follower) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.followers, f)
}

func (b *bus) next(topic Topic) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting[topic] == nil {
		b.waiting[topic] = make(chan struct{})
	}
	return b.waiting[topic]
}

func (b *bus) wake(topics []Topic, logged map[tidings]bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		if waiters, ok := b.waiting[topic]; ok {
			close(waiters)
			delete(b.waiting, topic)
		}
	}
	for f := range b.followers {
		if f.wantsAny(logged) {
			f.wake()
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
	for f := range b.followers {
		f.wake()
	}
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
		if api.HasCode(err, api.CodeUnknownSession) {
			s.bus.wake([]Topic{topic}, nil) // No commit ever will, so the topic would be kept for good.
		}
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
