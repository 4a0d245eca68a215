// Package dispatch starts a repo's ready beads, and sees their sessions through.
//
// It remembers nothing. Each pass reads the core and does what is due, with
// nonces made from what it read, so a restart or a repeated pass acts once.
package dispatch

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Interval is how soon a change that leaves no event is noticed, such as a new bead.
const Interval = 3 * time.Second

var (
	configured = []string{"dispatch.configured"}
	// progress holds the events after which something may be due.
	progress = []string{
		"dispatch.configured", "work.finished", "session.ended", "session.resumed", "session.removed",
		"land.succeeded", "land.failed", "bead.touched", "escalation.closed",
	}
)

// Plugin dispatches for one core.
type Plugin struct {
	Core     *client.Client
	Interval time.Duration

	mu        sync.Mutex
	abortPass context.CancelFunc
	logged    map[string]bool // the last pass's failures, so that one that lasts is logged once
}

// Run dispatches until ctx ends. head is any cursor from before the call.
func (p *Plugin) Run(ctx context.Context, head string) {
	head, err := p.awaitDispatch(ctx, head)
	if err != nil {
		logFailure(ctx, err)
		return
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	wake := make(chan struct{}, 1)
	watching.Go(func() { logFailure(ctx, p.watch(ctx, head, wake)) })
	for ctx.Err() == nil {
		var later <-chan time.Time
		if busy := p.runPass(ctx); busy {
			later = time.After(p.Interval)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-later:
		}
	}
}

// awaitDispatch keeps a core that has never had a dispatch from paying for one. It gives the cursor to go on from.
func (p *Plugin) awaitDispatch(ctx context.Context, head string) (string, error) {
	plans, err := client.Retry(ctx, func() ([]api.DispatchPlan, error) { return p.Core.Dispatches(ctx) })
	if err != nil || len(plans) > 0 {
		return head, ctx.Err() // A pass reports any other failure, and tries again.
	}
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: head, Types: configured}) {
		return event.Cursor, err
	}
	return head, nil
}

func (p *Plugin) watch(ctx context.Context, cursor string, wake chan<- struct{}) error {
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: progress}) {
		if err != nil {
			return err
		}
		// A pass that is still waiting for bd would act on the settings from before a pause.
		p.mu.Lock()
		if p.abortPass != nil && slices.Contains(configured, event.Type) {
			p.abortPass()
		}
		p.mu.Unlock()
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// runPass reports whether another may be due even if no event comes.
func (p *Plugin) runPass(ctx context.Context) (busy bool) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	p.mu.Lock()
	p.abortPass = abort
	p.mu.Unlock()

	pass := pass{core: p.Core, failures: map[string]bool{}}
	busy = pass.run(ctx)
	if ctx.Err() != nil {
		return true
	}
	for _, failure := range slices.Sorted(maps.Keys(pass.failures)) {
		if !p.logged[failure] {
			slog.Warn("dispatch can't " + failure)
		}
	}
	p.logged = pass.failures
	return busy || len(pass.failures) > 0
}

func logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("dispatch can't follow the log", "error", err)
	}
}
