package pi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// Pi's agent_settled ends one run, but an extension may react to it by compacting the
// conversation or by starting another run. So a turn ends only when Pi then says that it is idle.
const (
	idleCheckPrefix   = "idle-"
	idleCheckInterval = 100 * time.Millisecond

	// promptStatusKey is how gate.ts says that an extension has sent a prompt. Pi shows no sign
	// of one until its run starts, and none at all if another extension swallows it.
	promptStatusKey    = "andon:prompt"
	promptStartTimeout = 5 * time.Second
)

// turn is what is known of the current turn. It belongs to the goroutine that reads Pi's output.
type turn struct {
	streamed bool   // some of the model's reply has come as deltas
	failure  string // why its last reply was no good
	answered bool   // its last reply was a whole answer, with nothing left to do
	aborted  bool   // Pi cut its last run or compaction short

	promptDue time.Time // until when an extension's prompt may still start a run
}

// startRun follows agent_start, which may come of our message or of an extension's.
func (p *driver) startRun() {
	p.idleCheck++
	p.turn = turn{}
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.handover
	if h != nil && h.handled {
		p.desk.StartTurn()
		p.settle(nil)
		return
	}
	if h != nil {
		h.sawRun = true
	}
	p.desk.StartOwnTurn()
}

func (p *driver) updateQueue(length int) {
	if length > p.queued { // An extension's prompt has joined this run, and needs no other.
		p.turn.promptDue = time.Time{}
	}
	p.queued = length
}

// settleRun follows agent_settled.
func (p *driver) settleRun(aborted bool) {
	p.turn.aborted = aborted
	var stopping bool
	p.locked(func() { stopping = p.stopping != nil })
	if stopping { // Whatever an extension does next is a new turn.
		p.endTurn()
		return
	}
	p.checkIdle(0)
}

// checkIdle asks Pi what it is doing. A later check or a new run makes the answer stale.
func (p *driver) checkIdle(delay time.Duration) {
	p.idleCheck++
	check := command{Type: "get_state", ID: p.idleCheckID()}
	time.AfterFunc(delay, func() { p.rpc.post(check) })
}

func (p *driver) idleCheckID() string { return fmt.Sprint(idleCheckPrefix, p.idleCheck) }

// followIdleCheck ends the turn if a response shows that nothing will continue it.
func (p *driver) followIdleCheck(response record) {
	if !strings.HasPrefix(response.ID, idleCheckPrefix) || response.ID != p.idleCheckID() {
		return
	}
	now, _ := decode[state](response.Data) // If it can't be read, nothing is known to be running.
	if now.IsStreaming || now.IsCompacting || time.Now().Before(p.turn.promptDue) {
		p.checkIdle(idleCheckInterval)
		return
	}
	p.endTurn()
}

func (p *driver) startCompaction() {
	p.locked(func() { p.compacting = true })
	p.desk.SetOccupied(true)
}

func (p *driver) endCompaction(r record) {
	p.locked(func() {
		p.compacting = false
		p.turn.aborted = p.turn.aborted || r.Aborted && p.stopping != nil
	})
	p.spend(r.Result.Usage)
	switch {
	case r.ErrorMessage != "":
		p.desk.Warn("Pi could not compact the conversation: %s", r.ErrorMessage)
	case !r.Aborted:
		p.desk.Warn("Pi compacted the conversation: the model now has a summary of its earlier part")
	}
	p.desk.SetOccupied(false)
}

func (p *driver) endTurn() {
	p.mu.Lock() // until the desk knows, or a stop could be noted for a turn that is over
	defer p.mu.Unlock()
	switch h := p.handover; {
	case h == nil:
	case h.queued: // It came too late for this turn, and would wait unseen for another.
		p.rpc.post(command{Type: "clear_queue"})
	case h.handled:
		p.settle(errSwallowed)
	default:
		h.sawRun = false // That run was not for this message.
	}
	p.reportUnsaved(p.turn.failure)
	p.desk.EndTurn(p.turn.outcome(p.stopping))
	p.turn, p.stopping = turn{}, nil
	clear(p.calls)
}

// outcome judges a turn that is over. stopping is why we told Pi to end it, if we did.
func (t turn) outcome(stopping error) (_ api.Outcome, failure string) {
	switch {
	case stopping != nil && !errors.Is(stopping, context.Canceled):
		return api.OutcomeFailed, stopping.Error()
	// An extension that compacts aborts the run first, even one that has given its answer.
	case t.aborted && (stopping != nil || !t.answered):
		return api.OutcomeCancelled, ""
	case t.failure != "":
		return api.OutcomeFailed, t.failure
	}
	return api.OutcomeCompleted, ""
}
