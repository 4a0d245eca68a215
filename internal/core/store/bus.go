package store

import (
	"context"
	"sync"

	"github.com/andon/andon/api"
)

// Topic names a part of the store whose changes a reader can wait for. To wake a topic is to notify the readers that
// wait for it.
type Topic string

// QueueTopic is woken when a task is finished.
const QueueTopic Topic = "queue"

// SessionTopic is woken when that session's state changes.
func SessionTopic(id string) Topic { return Topic("session " + id) }

// Changed returns a channel that is closed by the next commit that changes the topic. Call it before reading, so
// that no commit is missed between the read and the wait.
func (s *Store) Changed(topic Topic) <-chan struct{} { return s.bus.next(topic) }

// bus wakes readers after a commit. It carries no data: readers fetch what is new themselves, so a slow reader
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

func (b *bus) wake(topics []Topic, logged map[eventKey]bool) {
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

// Await calls fn now and after each commit to a topic, until fn returns true or an error. If ctx ends first, Await
// returns fn's last result along with the context's error.
func Await[T any](ctx context.Context, s *Store, topic Topic, fn func(View) (T, bool, error)) (T, error) {
	for {
		changed := s.Changed(topic)
		satisfied := false
		result, err := Read(context.WithoutCancel(ctx), s, func(v View) (result T, err error) {
			result, satisfied, err = fn(v)
			return result, err
		})
		if api.HasCode(err, api.CodeUnknownSession) {
			s.bus.wake([]Topic{topic}, nil) // No commit will wake this topic, so its channel would leak.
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
