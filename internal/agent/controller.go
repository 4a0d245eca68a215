// Package agent is the agent's side of a session, whatever its protocol: its
// inbox, its turn, what it asks of a human, and what it costs. A desk lives in
// the session's holder, so a turn goes on while the core and the worker are away.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/agentconfig"
)

// Journal is where a desk writes what happens.
type Journal interface {
	Append(events ...api.Payload)
}

// Controller is safe for concurrent use. It never calls its driver while locked.
type Controller struct {
	agentconfig.Config
	Disk    Disk
	journal Journal
	driver  Driver

	protected         []string
	steersDuringTools bool

	mu      sync.Mutex
	changed chan struct{}
	closed  bool

	ready     bool
	reported  bool // the agent tells its status, so we no longer guess
	busy      bool // the guess
	inTurn    bool
	phase     Phase  // of the turn
	occupied  bool   // with something that is not a turn
	prompting bool   // by its own report
	mark      string // of the turn that is ending
	told      api.StatusChanged
	watchdog  *time.Timer

	afterCancel afterCancel

	inbox  inbox
	drafts []*draft
	tools  map[string]string // from the agent's id for an unfinished tool call to ours
	asks   map[string]*ask
	alerts map[api.Cause]string // the ids of the open ones
	notes  map[string]string    // from the message of an approval's note to the agent's id for the approved call
}

// New makes the controller for one run, with the driver of the definition that brief names.
func New(brief agentconfig.Config, disk Disk, journal Journal, agents Definitions) (*Controller, error) {
	definition, found := agents.find(brief.Kind, brief.Protocol)
	if !found {
		return nil, fmt.Errorf("no agent speaks the protocol %q", brief.Protocol)
	}
	d := &Controller{
		protected:         agents.protectedFiles(),
		steersDuringTools: definition.SteersDuringTools,
		Config:            brief,
		Disk:              disk,
		journal:           journal,
		changed:           make(chan struct{}),
		reported:          brief.Protocol != api.ProtocolTerminal,
		told:              api.StatusChanged{Status: api.Starting},
		tools:             map[string]string{},
		asks:              map[string]*ask{},
		notes:             map[string]string{},
		alerts:            map[api.Cause]string{},
	}
	d.watchdog = time.AfterFunc(time.Hour, d.noticeSilence)
	d.watchdog.Stop()
	if brief.Prompt != nil {
		d.inbox.waiting = []api.Delivery{*brief.Prompt}
	}
	d.driver = definition.NewDriver(d)
	return d, nil
}

// Driver gives the desk's driver.
func (d *Controller) Driver() Driver { return d.driver }

// Run drives the started program, and delivers messages to it.
func (d *Controller) Run(ctx context.Context, program Program) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d.change(func() { d.watchdog.Reset(min(startLimit, d.StallAfter)) })
	go d.deliverAll(ctx)
	return d.driver.Run(ctx, program)
}

// Close settles what the run leaves open. Nothing is journaled afterwards.
func (d *Controller) Close() {
	d.change(func() {
		d.watchdog.Stop()
		d.closeTurn()
		if d.inbox.unsent {
			d.settle(api.MessageFailed, api.NotDeliveredBeforeEnd)
		}
		if message := d.inbox.inHand; message != nil && message.MessageID == d.inbox.exitID {
			d.settleAsCommand()
		}
		d.settle(api.MessageUncertain, "the session ended while it was being handed over")
		d.dropWaiting(api.NotDeliveredBeforeEnd)
		d.closed = true
	})
}

// change runs fn under the lock, and then makes the result known.
func (d *Controller) change(fn func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fn()
	if len(d.asks) > 0 {
		// The core shows prompting if a human is needed, and then waits to be told anew.
		d.told = api.StatusChanged{}
	} else if status := d.status(); status != d.told {
		d.told = status
		d.record(status)
	}
	close(d.changed)
	d.changed = make(chan struct{})
}

// await returns once condition, which runs under the lock, holds.
func (d *Controller) await(ctx context.Context, condition func() bool) error {
	for {
		d.mu.Lock()
		holds, changed := condition(), d.changed
		d.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *Controller) record(events ...api.Payload) {
	if !d.closed {
		d.journal.Append(events...)
	}
}

func (d *Controller) status() api.StatusChanged {
	switch {
	case d.prompting:
		return api.StatusChanged{Status: api.Prompting}
	case !d.ready:
		return api.StatusChanged{Status: api.Starting}
	case d.isWorking() || !d.reported && d.busy:
		return api.StatusChanged{Status: api.Working, Guessed: !d.reported}
	}
	return api.StatusChanged{Status: api.Idle, Guessed: !d.reported}
}

// Ready says that the program can take messages.
func (d *Controller) Ready() {
	d.change(func() {
		d.ready = true
		d.progress()
	})
}

// IsReady reports whether Ready was called.
func (d *Controller) IsReady() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ready
}

// Guess gives the status of a program that does not report one.
func (d *Controller) Guess(busy bool) { d.change(func() { d.busy = busy }) }

// StopGuessing says that the program reports its own turns from now on.
func (d *Controller) StopGuessing() { d.change(func() { d.reported = true }) }

// Reports tells whether the program reports its own turns.
func (d *Controller) Reports() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reported
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }
