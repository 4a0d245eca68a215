// Package model is a scripted stand-in for a language model, so that tests can
// run real agents offline. A script is the same for every wire format.
//
// A request takes the next reply of the script, and waits for one if there is none.
package model

import (
	"context"
	"slices"
	"sync"
)

// Model is an http.Handler. The zero value has an empty script.
type Model struct {
	mu       sync.Mutex
	changed  chan struct{}
	script   []Reply
	fallback func(Request) Reply
	requests []Request
	awaited  int // how many of them Next has given
	held     int // replies that wait for Release
	releases int
}

// Script adds replies.
func (m *Model) Script(replies ...Reply) {
	m.change(func() { m.script = append(m.script, replies...) })
}

// Reply adds a reply of text.
func (m *Model) Reply(chunks ...string) { m.Script(Say(chunks...)) }

// Otherwise has reply answer whenever the script is empty. Nil undoes it.
func (m *Model) Otherwise(reply func(Request) Reply) { m.change(func() { m.fallback = reply }) }

// Requests gives those so far, apart from side requests.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Next waits for the first request that it has not given before.
func (m *Model) Next(ctx context.Context) (request Request, err error) {
	err = m.waitUntil(ctx, func() bool {
		if m.awaited == len(m.requests) {
			return false
		}
		request = m.requests[m.awaited]
		m.awaited++
		return true
	})
	return request, err
}

// Held counts the replies that hang or are held, and whose agent still listens.
func (m *Model) Held() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held
}

// Unhold waits until a reply hangs or is held, and lets all such go on.
func (m *Model) Unhold(ctx context.Context) error {
	err := m.waitUntil(ctx, func() bool { return m.held > 0 })
	m.change(func() { m.releases, m.held = m.releases+1, 0 })
	return err
}

func (m *Model) hold(ctx context.Context) error {
	var before int
	m.change(func() { before, m.held = m.releases, m.held+1 })
	err := m.waitUntil(ctx, func() bool { return m.releases > before })
	m.change(func() {
		if m.releases == before {
			m.held--
		}
	})
	return err
}

func (m *Model) replyTo(ctx context.Context, request Request) (reply Reply, err error) {
	if request.Side {
		return Say(SideText), nil
	}
	m.change(func() { m.requests = append(m.requests, request) })
	var fallback func(Request) Reply
	err = m.waitUntil(ctx, func() bool {
		if len(m.script) > 0 {
			reply, m.script = m.script[0], m.script[1:]
			return true
		}
		fallback = m.fallback
		return fallback != nil
	})
	if fallback != nil {
		reply = fallback(request)
	}
	return reply, err
}

func (m *Model) change(fn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// waitUntil returns once condition, which runs under the lock, holds.
func (m *Model) waitUntil(ctx context.Context, condition func() bool) error {
	for ctx.Err() == nil {
		m.mu.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		holds, changed := condition(), m.changed
		m.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
