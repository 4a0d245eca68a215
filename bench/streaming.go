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
	streamInterval = 20 * time.Millisecond // about that of a real model
	streamRounds   = 5
)

// piSessions is a group of Pi sessions, each with a viewer.
type piSessions struct {
	*andon
	ids  []string
	seen []atomic.Int64 // how many bytes of text each viewer has received
}

func measureStreaming(ctx context.Context, ws *workspace, o options) ([]row, error) {
	if _, err := setUpPi(ctx, ws); err != nil {
		return nil, err
	}
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	key, err := a.echo(ctx, ws)
	if err != nil {
		return nil, err
	}
	c := piSessions{andon: a, seen: make([]atomic.Int64, o.agents)}
	c.ids, err = startPiSessions(ctx, ws, a, o.agents, askForWord)
	if err != nil {
		return nil, err
	}
	for i, id := range c.ids {
		readDeltas(ctx, ws, a, id, func(delta api.Delta) { c.seen[i].Add(int64(len(delta.Text))) })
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
		streamed += time.Since(start)
		chunks += c.chunks() - before
		if err := c.stopPrinting(ctx); err != nil {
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

// stream starts a long reply in every session, and returns once every viewer has received text.
func (c piSessions) stream(ctx context.Context) error {
	for i, id := range c.ids {
		c.seen[i].Store(0)
		if _, err := c.Send(ctx, id, api.NewMessage{Text: askForStream}); err != nil {
			return err
		}
	}
	for i := range c.seen {
		for c.seen[i].Load() == 0 && ctx.Err() == nil {
			time.Sleep(streamInterval)
		}
	}
	return ctx.Err()
}

// cancelTurns cancels every session's turn, and returns once all are idle.
func (c piSessions) stopPrinting(ctx context.Context) error {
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

func (c piSessions) chunks() (total int64) {
	for i := range c.seen {
		total += c.seen[i].Load()
	}
	return total / int64(len(chunk))
}
