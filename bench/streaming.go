package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
)

const (
	streamPace   = 20 * time.Millisecond // about that of a real model
	streamRounds = 5
)

// crowd is many sessions of Pi, each with a viewer.
type crowd struct {
	*andon
	ids  []string
	seen []atomic.Int64 // the bytes of text that each viewer has had
}

func measureStreaming(ctx context.Context, box *sandbox, o options) ([]row, error) {
	if _, err := setUpPi(ctx, box); err != nil {
		return nil, err
	}
	a, err := startAndon(ctx, box, o)
	if err != nil {
		return nil, err
	}
	key, err := a.echo(ctx, box)
	if err != nil {
		return nil, err
	}
	c := crowd{andon: a, seen: make([]atomic.Int64, o.agents)}
	c.ids, err = startPiSessions(ctx, box, a, o.agents, askForWord)
	if err != nil {
		return nil, err
	}
	for i, id := range c.ids {
		readDeltas(ctx, box, a, id, func(delta api.Delta) { c.seen[i].Add(int64(len(delta.Text))) })
	}

	var idle, busy samples
	var chunks int64
	var streamed time.Duration
	keys := max(o.keys/streamRounds, 1)
	for range streamRounds {
		if err := idle.take(keys, key); err != nil {
			return nil, err
		}
		if err := c.stream(ctx); err != nil {
			return nil, err
		}
		start, before := time.Now(), c.chunks()
		if err := busy.take(keys, key); err != nil {
			return nil, err
		}
		streamed, chunks = streamed+time.Since(start), chunks+c.chunks()-before
		if err := c.hush(ctx); err != nil {
			return nil, err
		}
	}
	return []row{
		compareTimes(fmt.Sprintf("Key to echo while %d stream, p50", o.agents), 50, busy, idle).atMost(3),
		compareTimes("  p99", 99, busy, idle).row,
		{name: "  chunks a second, each", andon: fmt.Sprintf("%.0f", float64(chunks)/streamed.Seconds()/float64(o.agents))},
	}, nil
}

// take adds n samples, after a tenth as many to warm up.
func (s *samples) take(n int, trial trial) error {
	for i := -n / 10; i < n; i++ {
		took, err := trial()
		if err != nil {
			return err
		}
		if i >= 0 {
			*s = append(*s, took)
		}
	}
	slices.Sort(*s)
	return nil
}

// stream returns once every viewer has text coming.
func (c crowd) stream(ctx context.Context) error {
	for i, id := range c.ids {
		c.seen[i].Store(0)
		if _, err := c.Send(ctx, id, api.NewMessage{Text: askForStream}); err != nil {
			return err
		}
	}
	for i := range c.seen {
		for c.seen[i].Load() == 0 && ctx.Err() == nil {
			time.Sleep(streamPace)
		}
	}
	return ctx.Err()
}

// hush returns once every turn has ended.
func (c crowd) hush(ctx context.Context) error {
	for _, id := range c.ids {
		if _, err := c.Cancel(ctx, id); err != nil {
			return err
		}
	}
	for busy := true; busy; time.Sleep(time.Second) {
		sessions, err := c.Sessions(ctx)
		if err != nil {
			return err
		}
		busy = slices.ContainsFunc(sessions, func(s api.Session) bool { return s.Status != api.Idle && slices.Contains(c.ids, s.ID) })
	}
	return nil
}

func (c crowd) chunks() (total int64) {
	for i := range c.seen {
		total += c.seen[i].Load()
	}
	return total / int64(len(chunk))
}
