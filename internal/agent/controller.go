// Package agent is the part of a session that deals with the agent (the coding
// program, such as Claude Code), whatever protocol the agent speaks.
//
// A Definition says everything that is particular to one agent. Each agent's package below this one
// supplies a Definition, and those packages share the protocols in protocol/. The worker, which is the
// process that runs sessions, uses the definitions to decide what to run.
//
// A Controller keeps the state of one run, which lasts from a session's start or resume to its end: the waiting
// messages, the current turn, the cost, and the open escalations (approvals, questions and alerts that wait for
// a person). A Driver translates between the controller and the agent's protocol.
//
// Both run in the holder, which is the process in the session's tmux pane. A turn
// therefore continues while the worker and the core (Andon's server) are down.
//
// Start with definition.go, driver.go and controller.go.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/agentconfig"
)

// Journal is where a controller writes the events of a run. The worker forwards them from there to the core.
type Journal interface {
	Append(events ...api.Payload)
}

// Controller keeps the state of one run of an agent, and writes each change to the journal.
//
// It is safe for concurrent use. One lock guards the controller and all of its parts, so that events
// are journaled in the order of the changes. Exported methods take the lock, and unexported methods
// expect the caller to hold it unless they say otherwise. The driver is never called under the lock.
type Controller struct {
	agentconfig.Config

	Inbox       *Inbox
	Turn        *Turn
	Output      *Output
	Escalations *Escalations
	Budget      *Budget
	Policy      *Policy
	Files       *Files

	journal  Journal
	driver   Driver
	watchdog *watchdog

	mu      sync.Mutex
	changed chan struct{} // closed and replaced after every change
	closed  bool
	status  status

	lastInstruction int64 // the highest id of an instruction so far
}

// New makes the controller for one run, with the driver of the agent that config names.
func New(config agentconfig.Config, disk Disk, journal Journal, agents Definitions) (*Controller, error) {
	definition, found := agents.find(config.Kind, config.Protocol)
	if !found {
		return nil, fmt.Errorf("no agent speaks the protocol %q", config.Protocol)
	}
	c := &Controller{Config: config, journal: journal, changed: make(chan struct{})}
	c.status = status{reported: config.Protocol != api.ProtocolTerminal, lastRecorded: api.StatusChanged{Status: api.Starting}}
	c.Inbox = newInbox(c, definition.SteersDuringTools)
	c.Turn = &Turn{c: c}
	c.Output = &Output{c: c, toolIDs: map[string]string{}}
	c.Escalations = &Escalations{c: c, pending: map[string]*pendingRequest{}, alerts: map[api.Cause]string{}}
	c.Budget = &Budget{c: c, limitUSD: config.BudgetUSD, spentUSD: config.SpentUSD}
	c.Files = &Files{Disk: disk, config: &c.Config}
	c.Policy = &Policy{c: c, protected: agents.protectedFiles()}
	c.watchdog = newWatchdog(c)
	c.driver = definition.NewDriver(c)
	return c, nil
}

// Driver returns the agent's driver.
func (c *Controller) Driver() Driver { return c.driver }

// Run drives the started program and delivers messages to it, until ctx ends or the driver returns.
func (c *Controller) Run(ctx context.Context, program Program) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.change(c.watchdog.checkSoon)
	go c.Inbox.deliverAll(ctx)
	return c.driver.Run(ctx, program)
}

// Close finishes everything that the run left open. Nothing is journaled afterwards.
func (c *Controller) Close() {
	c.change(func() {
		c.watchdog.timer.Stop()
		c.Turn.closeOpenWork()
		c.Inbox.close()
		c.closed = true
	})
}

// Record journals events that need no other handling, such as a plan or a change of model.
func (c *Controller) Record(events ...api.Payload) { c.change(func() { c.record(events...) }) }

// Warn journals a problem that does not end the turn.
func (c *Controller) Warn(format string, args ...any) {
	c.Record(api.AgentWarned{Text: c.cleanError(fmt.Sprintf(format, args...))})
}

// Progress notes a sign of life from the agent, which postpones the alert about a stalled turn.
// The methods that report output, tools or turns already do this.
func (c *Controller) Progress() { c.change(c.watchdog.progress) }

// change takes the lock and runs fn. Then it journals any new status and wakes the callers of await.
func (c *Controller) change(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
	c.recordStatus()
	close(c.changed)
	c.changed = make(chan struct{})
}

// await blocks until condition returns true or ctx ends. It takes the lock to run condition after each change.
func (c *Controller) await(ctx context.Context, condition func() bool) error {
	for {
		c.mu.Lock()
		holds := condition()
		changed := c.changed
		c.mu.Unlock()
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

func (c *Controller) record(events ...api.Payload) {
	if !c.closed {
		c.journal.Append(events...)
	}
}

// cleanError hides the secrets in an agent's error and shortens it for the journal. It needs no lock.
func (c *Controller) cleanError(text string) string {
	return shorten(HideSecrets(text, c.Secrets), maxError)
}

func newID() string {
	const length = 12
	return strings.ToLower(rand.Text()[:length])
}
