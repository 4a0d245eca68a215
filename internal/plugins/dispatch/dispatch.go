// Package dispatch is the plugin that starts a session for each ready bead of a repo, and then
// lands, resumes or stops those sessions. It runs in the core's process, and uses only the
// public API. Start with Plugin.Run; the rules are in decide.go. A bead is an issue in the repo's tracker.
//
// The plugin keeps no state. Each pass reads the core and does what is due. Its idempotency
// keys are derived from what it read, so a restart or a repeated pass does nothing twice.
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

// Interval is the default time between passes when no event starts one. These passes notice changes that cause no
// event, such as a new bead.
const Interval = 3 * time.Second

const configuredEvent = "dispatch.configured"

// wakeEvents are the events that start a pass, because something may be due after them.
var wakeEvents = []string{
	configuredEvent, "work.finished", "session.ended", "session.resumed", "session.removed",
	"land.succeeded", "land.failed", "bead.touched", "escalation.closed",
}

// Plugin dispatches the beads of the tenant that its client belongs to.
type Plugin struct {
	Core     *client.Client
	Interval time.Duration

	mu         sync.Mutex
	cancelPass context.CancelFunc // cancels the latest pass; guarded by mu

	lastFailures map[string]bool // from the previous pass, so that a repeated failure is logged only once
}

// Run dispatches until ctx ends. head is a cursor of the event log, taken before the call.
func (p *Plugin) Run(ctx context.Context, head string) {
	head, err := p.awaitFirstSettings(ctx, head)
	if err != nil {
		logFailure(ctx, err)
		return
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	wake := make(chan struct{}, 1)
	watching.Go(func() { logFailure(ctx, p.watch(ctx, head, wake)) })
	for ctx.Err() == nil {
		var nextPass <-chan time.Time
		repeat := p.runPass(ctx)
		if repeat {
			nextPass = time.After(p.Interval)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-nextPass:
		}
	}
}

// awaitFirstSettings waits until some repo has dispatch settings, so that the plugin costs
// nothing where it is not used. It returns the cursor from which to continue.
func (p *Plugin) awaitFirstSettings(ctx context.Context, head string) (string, error) {
	plans, err := client.Retry(ctx, func() ([]api.DispatchPlan, error) { return p.Core.Dispatches(ctx) })
	if err != nil || len(plans) > 0 {
		return head, ctx.Err() // A pass reports any other failure, and tries again.
	}
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: head, Types: []string{configuredEvent}}) {
		return event.Cursor, err
	}
	return head, nil
}

// watch signals wake after each of the wakeEvents.
func (p *Plugin) watch(ctx context.Context, cursor string, wake chan<- struct{}) error {
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: wakeEvents}) {
		if err != nil {
			return err
		}
		if event.Type == configuredEvent {
			// A pass that is still waiting for bd would act on the old settings, even after a pause.
			p.cancelCurrentPass()
		}
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	return nil
}

func (p *Plugin) cancelCurrentPass() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cancelPass != nil {
		p.cancelPass()
	}
}

// runPass runs one pass, and reports whether another may be due even if no event comes.
func (p *Plugin) runPass(ctx context.Context) (repeat bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.mu.Lock()
	p.cancelPass = cancel
	p.mu.Unlock()

	pass := pass{core: p.Core, failures: map[string]bool{}}
	active := pass.run(ctx)
	if ctx.Err() != nil {
		return true
	}
	for _, failure := range slices.Sorted(maps.Keys(pass.failures)) {
		if !p.lastFailures[failure] {
			slog.Warn("dispatch can't " + failure)
		}
	}
	p.lastFailures = pass.failures
	return active || len(pass.failures) > 0
}

func logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("dispatch can't follow the log", "error", err)
	}
}
