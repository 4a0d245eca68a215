package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// repeatCancelInterval is how often a cancel is repeated. Agents can miss one that arrives just as they start on a prompt.
const repeatCancelInterval = time.Second

// prompt is one session/prompt request. It lasts until the agent is idle, which may be long
// after the response. ACP can't add a message to a running prompt, so a steered turn has
// several prompts: each one is cancelled so that the next can be sent.
type prompt struct {
	text       string
	isCommand  bool // it is one of the agent's slash commands
	unprompted bool // it stands for work that the agent began by itself, so nothing is sent

	// stopping ends when the prompt should be cancelled.
	stopping    context.Context
	requestStop context.CancelFunc
	// cancelSentOrAnswered ends once the agent has been sent that cancel, or has responded.
	cancelSentOrAnswered     context.Context
	markCancelSentOrAnswered context.CancelFunc
	finished                 chan struct{} // closed once the next prompt has been sent, or the turn has ended

	next             []string // the messages for the next prompt of this turn
	cancelled        bool     // the user has cancelled it, which ends the turn
	lastAction       action
	hasCost          bool // the agent has reported a cost during it
	spokeAfterCancel bool // the agent's last action was a message that came after it was sent the cancel
}

func (p *prompt) isStopping() bool { return p.stopping.Err() != nil }

// replaceWith cancels the prompt, and continues the turn with text.
func (p *prompt) replaceWith(text string) {
	p.next = append(p.next, text)
	p.requestStop()
}

// action is something that an agent did during a prompt.
type action int

const (
	noAction action = iota
	worked
	spoke
	wasDenied
)

// turnEnd is how a turn ended.
type turnEnd struct {
	outcome api.Outcome
	failure string
}

func failedTurn(failure string) turnEnd { return turnEnd{outcome: api.OutcomeFailed, failure: failure} }

// turns sends prompts to the agent, and decides how each turn ended.
type turns struct {
	d *Driver

	current *prompt // nil outside a turn
	// started is true once this run has sent a prompt. Updates before that are a replay of the history.
	started bool
	lastEnd turnEnd
}

func (t *turns) deliver(ctx context.Context, message api.Delivery) error {
	running, err := t.sendOrQueue(ctx, message)
	if running == nil || err != nil {
		return err
	}
	select {
	case <-running.finished:
	case <-ctx.Done():
	}
	t.d.mu.Lock()
	defer t.d.mu.Unlock()
	if t.current == running || running.cancelled {
		running.next = nil
		return context.Canceled
	}
	return nil
}

// sendOrQueue starts a turn with the message. If a prompt is running, it queues the message behind that prompt and returns the prompt.
func (t *turns) sendOrQueue(ctx context.Context, message api.Delivery) (running *prompt, err error) {
	d := t.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	running = t.current
	switch {
	case running == nil:
		d.controller.Turn.Start()
		t.send(message.Text)
	case d.Activity.isAwaitingCommands(): // The agent is at its prompt, so there is nothing to cancel.
		d.Activity.resumeTurn()
		running.next = append(running.next, message.Text)
		d.Activity.setIdle()
	case running.unprompted && !message.Steer: // The agent began this work while the message was on its way.
		return nil, agent.ErrNotNow
	default:
		running.replaceWith(message.Text)
	}
	return running, nil
}

func (t *turns) cancel() {
	if t.current == nil {
		return
	}
	t.current.cancelled = true
	t.current.requestStop()
	t.d.Activity.cancel()
}

func (t *turns) send(text string) {
	d := t.d
	if d.saved.SessionID != d.sessionID {
		d.saved.SessionID = d.sessionID
		d.saved.save()
	}
	t.begin(d.commands.promptFor(text, d.quirks.UnlistedCommands))
}

func (t *turns) begin(p *prompt) {
	p.finished = make(chan struct{})
	p.stopping, p.requestStop = context.WithCancel(context.Background())
	p.cancelSentOrAnswered, p.markCancelSentOrAnswered = context.WithCancel(context.Background())
	t.current = p
	t.started = true
	go t.supervise(p)
}

// supervise runs a prompt to its end, in a goroutine of its own. Every cancel for
// the prompt is sent from here, so that none can arrive late and stop the next prompt.
func (t *turns) supervise(p *prompt) {
	defer p.markCancelSentOrAnswered()
	var response sdk.PromptResponse
	result := make(chan error, 1)
	go func() {
		var err error
		response, err = t.run(p)
		result <- err
	}()
	stopping := p.stopping.Done()
	var repeat <-chan time.Time
	for {
		select {
		case err := <-result:
			if !errors.Is(err, errExited) { // If the agent has exited, the session's end reports that.
				t.finish(p, response, err)
			}
			return
		case <-stopping:
		case <-repeat:
		}
		// If this fails, the prompt fails too.
		_ = t.d.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: t.d.sessionID})
		p.markCancelSentOrAnswered()
		stopping = nil
		repeat = time.After(repeatCancelInterval)
	}
}

// run sends a prompt, and waits until all the work that it causes has ended.
func (t *turns) run(p *prompt) (response sdk.PromptResponse, err error) {
	d := t.d
	response.StopReason = sdk.StopReasonEndTurn
	if !p.unprompted {
		response, err = withLogin(p.stopping, d.login, func() (sdk.PromptResponse, error) {
			return sdk.SendRequest[sdk.PromptResponse](d.conn, context.Background(), sdk.AgentMethodSessionPrompt,
				sdk.PromptRequest{SessionId: d.sessionID, Prompt: []sdk.ContentBlock{sdk.TextBlock(p.text)}})
		})
	}
	if err == nil && response.StopReason == sdk.StopReasonEndTurn {
		err = d.Activity.awaitIdle()
	}
	if err != nil && d.hasExited() {
		err = errExited
	}
	return response, err
}

// finish takes the lock and closes a prompt. Then it sends the turn's next prompt, or ends the turn.
func (t *turns) finish(p *prompt, response sdk.PromptResponse, err error) {
	d := t.d
	d.mu.Lock()
	defer d.mu.Unlock()
	defer close(p.finished)
	d.controller.Output.Flush()
	d.calls.cancelAll()
	d.usage.countTokens(response.Usage)
	d.Activity.setIdle()
	t.current = nil
	if len(p.next) > 0 && !p.cancelled {
		t.send(strings.Join(p.next, "\n\n"))
		return
	}
	t.lastEnd = t.decideEnd(p, response.StopReason, err)
	d.Activity.failure = ""
	d.controller.Turn.End(t.lastEnd.outcome, t.lastEnd.failure)
}

// stopFailures explains the stop reasons that fail a turn.
var stopFailures = map[sdk.StopReason]string{
	sdk.StopReasonMaxTokens:       "the model ran out of tokens before it finished",
	sdk.StopReasonMaxTurnRequests: "the agent reached its limit of requests for one turn",
	sdk.StopReasonRefusal:         "the model refused to go on",
}

// decideEnd decides how a turn ended, from its last prompt.
func (t *turns) decideEnd(p *prompt, stop sdk.StopReason, err error) turnEnd {
	// Some agents respond to a cancel with an error, or with end_turn, so the response does not show whether the cancel
	// worked. If the agent still gave its answer afterwards, the turn does not count as cancelled.
	ignoredCancel := p.spokeAfterCancel && err == nil && stop == sdk.StopReasonEndTurn
	switch {
	case p.isStopping() && !ignoredCancel, stop == sdk.StopReasonCancelled:
		return turnEnd{outcome: api.OutcomeCancelled}
	case err != nil:
		return failedTurn(t.d.explain(err).Error())
	case stopFailures[stop] != "":
		return failedTurn(stopFailures[stop])
	case stop != sdk.StopReasonEndTurn:
		return failedTurn(fmt.Sprintf("the agent stopped for a reason that we don't know: %q", stop))
	case t.d.Activity.failure != "":
		return failedTurn(t.d.Activity.failure)
	case p.unprompted && p.lastAction == noAction: // The agent woke and did nothing, so the last result still stands.
		return t.lastEnd
	case p.lastAction == wasDenied: // The agent gave up its work after a denial.
		return turnEnd{outcome: api.OutcomeCancelled}
	case p.isCommand: // A slash command may have no answer and no cost.
	case p.lastAction == noAction: // Some agents end like this when the model's reply is blocked or malformed.
		return failedTurn("the agent ended its turn without an answer")
	case !p.hasCost && !p.unprompted && t.d.controller.Budget.IsSet():
		problem := api.Failure(codeBudgetUnenforced, "the budget can't be enforced: the agent reported no cost for this turn")
		return failedTurn(problem.WithHint("choose a model whose prices it knows").Error())
	}
	return turnEnd{outcome: api.OutcomeCompleted}
}

// recordAction notes the agent's latest action in the current prompt.
func (t *turns) recordAction(latest action) {
	if p := t.current; p != nil {
		p.lastAction = latest
		p.spokeAfterCancel = latest == spoke && p.cancelSentOrAnswered.Err() != nil && !t.d.Activity.isBusy()
	}
}
