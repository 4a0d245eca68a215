package soak_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/internal/lib/retry"
)

// follower reads the event log as it is written. Each event that it receives counts as acknowledged.
type follower struct {
	andon *harness.Andon

	mu      sync.Mutex
	events  []api.Event
	changed chan struct{}
	err     error
}

func newFollower(t *testing.T, a *harness.Andon) *follower {
	t.Helper()
	w := &follower{andon: a, changed: make(chan struct{})}
	go w.follow(t.Context(), client.New(a.URL, a.Token))
	return w
}

// follow subscribes again as soon as the connection breaks.
// The client's own reconnection waits too long: most cores would be killed before it connected.
func (w *follower) follow(testCtx context.Context, c *client.Client) {
	var cursor string
	for testCtx.Err() == nil {
		ctx, cancel := context.WithCancel(testCtx)
		c.OnOutage = func(error) { cancel() }
		for event, err := range c.Subscribe(ctx, api.EventQuery{Cursor: cursor}) {
			if err != nil && ctx.Err() != nil {
				break
			}
			w.mu.Lock()
			w.err = err
			if err == nil {
				w.events = append(w.events, event)
				cursor = event.Cursor
			}
			close(w.changed)
			w.changed = make(chan struct{})
			w.mu.Unlock()
		}
		cancel()
		time.Sleep(20 * time.Millisecond)
	}
}

// seen returns the events so far, a channel that is closed at the next change, and the subscription's error.
func (w *follower) seen() ([]api.Event, <-chan struct{}, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.events, w.changed, w.err
}

// awaitNext waits for the next event of a type, in any session, or until the timeout.
func (w *follower) awaitNext(eventType string, timeout time.Duration) {
	before, _, _ := w.seen()
	giveUp := time.After(timeout)
	for {
		events, changed, _ := w.seen()
		if slices.ContainsFunc(events[len(before):], func(event api.Event) bool { return event.Type == eventType }) {
			return
		}
		select {
		case <-changed:
		case <-giveUp:
			return
		}
	}
}

// audit checks that the events that it received, from all the cores, are the same as the log is now.
func (w *follower) audit(t *testing.T) {
	var log []api.Event
	for page := (api.EventPage{More: true}); page.More; {
		var err error
		page, err = w.andon.Client.ReadEvents(t.Context(), api.EventQuery{Cursor: page.Cursor})
		require.NoError(t, err)
		log = append(log, page.Events...)
	}
	var seen []api.Event
	require.Eventually(t, func() bool {
		seen, _, _ = w.seen()
		return seen[len(seen)-1].Seq >= log[len(log)-1].Seq
	}, harness.Timeout, 10*time.Millisecond, "the follower to catch up")
	for i, event := range log {
		require.Equal(t, event, seen[i])
	}
	t.Logf("%d events", len(log))
}

// tail reads one session's events from the follower.
type tail struct {
	follower *follower
	session  string
	read     int
}

func (w *follower) tail(session string) *tail { return &tail{follower: w, session: session} }

// until reads up to the next event that wanted accepts. The end of the session is an error, unless wanted accepts it.
func (t *tail) until(ctx context.Context, wanted func(api.Payload) bool) (api.Payload, error) {
	for {
		events, changed, err := t.follower.seen()
		if err != nil {
			return nil, err
		}
		for _, event := range events[t.read:] {
			t.read++
			if event.SessionID != t.session {
				continue
			}
			if wanted(event.Payload) {
				return event.Payload, nil
			}
			if end, ok := event.Payload.(api.SessionEnded); ok {
				return nil, fmt.Errorf("session %s ended: %+v", t.session, end)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("no such event came, and the last of %s are:%s", t.session, t.last(events))
		}
	}
}

func (t *tail) last(events []api.Event) (text string) {
	own := slices.DeleteFunc(slices.Clone(events), func(event api.Event) bool { return event.SessionID != t.session })
	for _, event := range own[max(len(own)-12, 0):] {
		text += fmt.Sprintf("\n%s %s %+v", event.Time.Format(time.StampMilli), event.Type, event.Payload)
	}
	return text
}

// next reads up to the next event of one type.
func next[P api.Payload](ctx context.Context, t *tail) (P, error) {
	payload, err := t.until(ctx, func(p api.Payload) bool {
		_, ok := p.(P)
		return ok
	})
	found, _ := payload.(P)
	return found, err
}

// poll waits for a condition that no event reports.
func poll(ctx context.Context, what string, holds func() bool) error {
	for !holds() {
		if !retry.Sleep(ctx, 20*time.Millisecond) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}
