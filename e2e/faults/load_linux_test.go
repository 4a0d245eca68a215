//go:build heavy

package faults

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// load simulates the cluster's users, and records everything that the cluster acknowledged to them.
type load struct {
	*cluster
	ctx          context.Context // ends at the first failure
	users        *errgroup.Group
	stopping     atomic.Bool
	sent         []atomic.Int64 // how many messages to each worker's resident session
	endFollowing func() error

	mu       sync.Mutex
	sessions []sessionRecord
	followed []api.Event
}

func startLoad(c *cluster, seed uint64) *load {
	l := &load{cluster: c, sent: make([]atomic.Int64, len(c.workers))}
	ctx, cancel := context.WithCancel(context.Background())
	l.users, l.ctx = errgroup.WithContext(ctx)
	for i, worker := range c.workers {
		random := rand.New(rand.NewPCG(seed, uint64(i+1)))
		l.users.Go(func() error { return l.keepRunningSessions(random) })
		l.users.Go(func() (err error) {
			for err == nil && !l.stopping.Load() {
				err = c.sendNumber(l.ctx, worker.resident, int(l.sent[i].Load()))
				if err == nil {
					l.sent[i].Add(1)
				}
				time.Sleep(300 * time.Millisecond)
			}
			return err
		})
	}
	var follower errgroup.Group
	follower.Go(func() error {
		return c.follow(ctx, func(event api.Event) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.followed = append(l.followed, event)
		})
	})
	l.endFollowing = func() error {
		cancel()
		return follower.Wait()
	}
	c.t.Cleanup(func() {
		// finish reports these errors.
		_ = l.endFollowing()
		_ = l.users.Wait()
	})
	return l
}

func (l *load) keepRunningSessions(random *rand.Rand) error {
	for !l.stopping.Load() {
		record, err := l.runSession(l.ctx, random)
		if err != nil {
			return err
		}
		l.mu.Lock()
		l.sessions = append(l.sessions, record)
		l.mu.Unlock()
	}
	return nil
}

// awaitProgress waits until changes are acknowledged again, which shows that the cluster has recovered by itself.
func (l *load) awaitProgress() {
	enough := l.sent[0].Load() + 2
	l.Await("a change to be acknowledged", func() bool { return l.sent[0].Load() >= enough || l.ctx.Err() != nil })
}

// finish lets each session run to its end, stops the resident sessions, and returns the event log.
func (l *load) finish() (log []api.Event) {
	l.stopping.Store(true)
	require.NoError(l.t, l.users.Wait())
	for _, worker := range l.workers {
		now := harness.Must(l.awaitSession(l.t.Context(), worker.resident, func(now api.Snapshot) bool {
			return !slices.ContainsFunc(now.Messages, func(m api.Message) bool { return m.State == api.MessageQueued })
		}))(l.t)
		l.assertEachArrivedOnceAndInOrder(now)
		require.NoError(l.t, l.stop(l.t.Context(), &sessionRecord{id: worker.resident}))
	}
	for page := (api.EventPage{More: true}); page.More; {
		after := api.EventQuery{Cursor: page.Cursor}
		page = harness.Must(retryOnCores(l.t.Context(), l.cluster, func(ctx context.Context, core *client.Client) (api.EventPage, error) {
			return core.ReadEvents(ctx, after)
		}, nil))(l.t)
		log = append(log, page.Events...)
	}
	l.Await("the follower to reach the end", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.followed) > 0 && l.followed[len(l.followed)-1].Seq >= log[len(log)-1].Seq
	})
	require.NoError(l.t, l.endFollowing())
	return log
}
