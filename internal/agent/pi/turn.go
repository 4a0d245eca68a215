package pi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// In this file, a run is what Pi calls one: its work from agent_start to agent_settled. An extension may react
// to agent_settled by compacting the conversation or by starting another run. So the driver then asks Pi for
// its state, which is called an idle check, and ends the turn only if Pi is idle.
const (
	idleCheckPrefix   = "idle-"
	idleCheckInterval = 100 * time.Millisecond

	// promptStatusKey is the status with which extension.ts reports that another extension has sent a prompt. Pi shows
	// no sign of such a prompt until its run starts. If a third extension takes the prompt, Pi never shows it.
	promptStatusKey    = "andon:prompt"
	promptStartTimeout = 5 * time.Second
)

// turn is what is known about the current turn.
type turn struct {
	streamed bool   // part of the model's current reply has arrived as deltas
	failure  string // why the last reply failed
	answered bool   // the last reply was a complete answer, with no tool calls left to run
	aborted  bool   // Pi cut the last run or compaction short

	promptDeadline time.Time // until then, an extension's prompt may still start a run
}

// outcome decides how the turn ended. stopReason is why Pi was told to end it, if it was.
func (t turn) outcome(stopReason error) (_ api.Outcome, failure string) {
	switch {
	case stopReason != nil && !errors.Is(stopReason, context.Canceled):
		return api.OutcomeFailed, stopReason.Error()
	// An extension aborts the run before it compacts, even if the run has already given its answer.
	case t.aborted && (stopReason != nil || !t.answered):
		return api.OutcomeCancelled, ""
	case t.failure != "":
		return api.OutcomeFailed, t.failure
	}
	return api.OutcomeCompleted, ""
}

// startRun handles agent_start, which can be caused by the user's message or by an extension's.
func (d *driver) startRun() {
	d.idleCheck++
	d.turn = turn{}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.delivery != nil && d.delivery.handled {
		d.controller.Turn.Start()
		d.settle(nil)
		return
	}
	if d.delivery != nil {
		d.delivery.sawRun = true
	}
	d.controller.Turn.StartWithoutSettling()
}

func (d *driver) updateQueue(length int) {
	if length > d.queuedMessages { // An extension's prompt has joined this run, so it will not start another.
		d.turn.promptDeadline = time.Time{}
	}
	d.queuedMessages = length
}

// endRun handles agent_settled.
func (d *driver) endRun(aborted bool) {
	d.turn.aborted = aborted
	if d.isStopping() { // Whatever an extension does next is a new turn.
		d.endTurn()
		return
	}
	d.checkIdleAfter(0)
}

// checkIdleAfter asks Pi what it is doing, after a delay. A later check or a new run makes the answer stale.
func (d *driver) checkIdleAfter(delay time.Duration) {
	d.idleCheck++
	check := command{Type: "get_state", ID: idleCheckID(d.idleCheck)}
	time.AfterFunc(delay, func() { d.rpc.post(check) })
}

func idleCheckID(number int) string { return fmt.Sprint(idleCheckPrefix, number) }

// endTurnIfIdle ends the turn if a response answers the latest idle check, and shows that nothing will continue the turn.
func (d *driver) endTurnIfIdle(response record) {
	if !strings.HasPrefix(response.ID, idleCheckPrefix) || response.ID != idleCheckID(d.idleCheck) {
		return
	}
	current, _ := decode[state](response.Data) // An unreadable state counts as idle.
	if current.IsStreaming || current.IsCompacting || time.Now().Before(d.turn.promptDeadline) {
		d.checkIdleAfter(idleCheckInterval)
		return
	}
	d.endTurn()
}

func (d *driver) startCompaction() {
	d.locked(func() { d.compacting = true })
	d.controller.Turn.SetOccupied(true)
}

func (d *driver) endCompaction(r record) {
	d.locked(func() {
		d.compacting = false
		d.turn.aborted = d.turn.aborted || r.Aborted && d.stopReason != nil
	})
	d.spend(r.Result.Usage)
	switch {
	case r.ErrorMessage != "":
		d.controller.Warn("Pi could not compact the conversation: %s", r.ErrorMessage)
	case !r.Aborted:
		d.controller.Warn("Pi compacted the conversation: the model now has a summary of its earlier part")
	}
	d.controller.Turn.SetOccupied(false)
}

func (d *driver) endTurn() {
	// The lock is held until the controller has ended the turn. Otherwise stop could set stopReason for a turn that is over.
	d.mu.Lock()
	defer d.mu.Unlock()
	switch sending := d.delivery; {
	case sending == nil:
	case sending.queued: // The message came too late for this turn. Left in Pi's queue, it would wait unseen for the next turn.
		d.rpc.post(command{Type: "clear_queue"})
	case sending.handled:
		d.settle(errTakenByExtension)
	default:
		sending.sawRun = false // That run was not for this message.
	}
	d.history.warnIfUnsaved(d.turn.failure)
	d.controller.Turn.End(d.turn.outcome(d.stopReason))
	d.turn = turn{}
	d.stopReason = nil
	clear(d.tools.calls)
}

// spend journals usage. If the session has a budget and the usage has no cost, the turn is stopped.
func (d *driver) spend(u usage) {
	spent := api.Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output}
	switch {
	case u.Cost.Total > 0:
		spent.CostUSD = &u.Cost.Total
	case spent == api.Usage{}:
		return
	case d.controller.Budget.IsSet() && d.controller.InTurn(): // The budget was set during the turn, or an extension switched models.
		reason := api.Failure(codeBudgetUnenforced, "a budget can't be enforced: Pi gave no cost for the model's reply").
			WithHint("choose a model whose prices it has")
		d.locked(func() { d.stopReason = reason })
		go func() { _ = d.stop(context.Background(), reason) }() // This fails only if Pi has exited.
	}
	d.controller.Budget.Spend(spent)
}
