// Package model stands in for a language model's API, so that tests can run real agents offline.
// It speaks the formats of Anthropic, OpenAI and Gemini, and one script works for all of them.
//
// Each request takes the next reply from the script. If the script is empty, the request waits.
// Start reading at script.go, which has Reply and Request.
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
	awaited  int // how many requests Next has returned
	held     int // how many replies are waiting for Unhold
	releases int
}

// Script adds replies to the end of the script.
func (m *Model) Script(replies ...Reply) {
	m.change(func() { m.script = append(m.script, replies...) })
}

// Reply adds a text reply to the end of the script.
func (m *Model) Reply(chunks ...string) { m.Script(Say(chunks...)) }

// Otherwise sets a function that answers whenever the script is empty. Nil removes it.
func (m *Model) Otherwise(reply func(Request) Reply) { m.change(func() { m.fallback = reply }) }

// Requests returns the requests so far, without the side requests: see Request.Side.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Next waits for the oldest request that it has not returned before.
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

// Held returns how many replies hang or are held, not counting those whose agent has disconnected.
func (m *Model) Held() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held
}

// Unhold waits until a reply hangs or is held, and then lets all such replies continue.
func (m *Model) Unhold(ctx context.Context) error {
	err := m.waitUntil(ctx, func() bool { return m.held > 0 })
	m.change(func() {
		m.releases++
		m.held = 0
	})
	return err
}

// hold blocks a reply until Unhold is called or ctx ends.
func (m *Model) hold(ctx context.Context) error {
	var before int
	m.change(func() {
		before = m.releases
		m.held++
	})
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
			reply = m.script[0]
			m.script = m.script[1:]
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

// change runs fn under the lock, and wakes every call of waitUntil.
func (m *Model) change(fn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// waitUntil returns once condition is true, or ctx ends. It calls condition under the lock.
func (m *Model) waitUntil(ctx context.Context, condition func() bool) error {
	for ctx.Err() == nil {
		m.mu.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		holds := condition()
		changed := m.changed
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
