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

// cancelAgainAfter is for agents that miss a cancel which comes as they start on a prompt.
const cancelAgainAfter = time.Second

// prompt is one session/prompt. ACP has no way to steer, so a steered turn is
// several: each is cancelled to make way for the next.
// A prompt lasts until the agent is idle, which may be long after its answer.
type prompt struct {
	text       string
	command    bool // it is one of the agent's slash commands
	unprompted bool // it stands for work that the agent began by itself, and nothing is sent
	// stopping ends when we want it cancelled. over ends once the agent has been told so, or has answered.
	stopping, over context.Context
	stop, end      context.CancelFunc
	answered       chan struct{}

	next      []string // what the next prompt of this turn will say
	cancelled bool     // by the operator, which ends the turn
	last      act
	priced    bool // it has added to the cost
	ranOn     bool // the agent's last words came after it was told to cancel
}

// turnEnd is how a turn ended.
type turnEnd struct {
	outcome api.Outcome
	failure string
}

// act is something that an agent did in a turn.
type act int

const (
	nothing act = iota
	worked
	spoke
	wasDenied
)

func (d *driver) Deliver(ctx context.Context, message api.Delivery) error {
	if looksLikeCommand(message.Text) {
		d.commands.awaitList(ctx)
	}
	d.mu.Lock()
	running, err := d.prompt, ctx.Err()
	switch {
	case err != nil:
	case running == nil:
		d.desk.StartTurn()
		d.send(message.Text)
	case d.endBackgroundWait(): // The agent is at its prompt, so there is nothing to cancel.
		running.next = append(running.next, message.Text)
		d.setIdle()
	case running.unprompted && !message.Steer: // It began as the message was on its way.
		err = agent.ErrNotNow
	default:
		running.followWith(message.Text)
	}
	d.mu.Unlock()
	if running == nil || err != nil {
		return err
	}

	select {
	case <-running.answered:
	case <-ctx.Done():
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.prompt == running || running.cancelled {
		running.next = nil
		return context.Canceled
	}
	return nil
}

func (p *prompt) followWith(text string) {
	p.next = append(p.next, text)
	p.stop()
}

func (d *driver) Cancel(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.prompt != nil {
		d.prompt.cancelled = true
		d.prompt.stop()
		if d.endBackgroundWait() { // Its commands run on, and a later turn waits for them.
			d.setIdle()
		} else { // A command that is interrupted may never report its end.
			clear(d.activity.background.running)
		}
	}
	return nil
}

func (d *driver) send(text string) {
	if d.memory.Session != d.session {
		d.memory.Session = d.session
		d.remember()
	}
	d.begin(d.newPrompt(text))
}

func (d *driver) begin(p *prompt) {
	p.answered = make(chan struct{})
	p.stopping, p.stop = context.WithCancel(context.Background())
	p.over, p.end = context.WithCancel(context.Background())
	d.prompt, d.live = p, true
	go d.await(p)
}

// await sends every cancel itself, so that none can come late and hit the next prompt.
func (d *driver) await(p *prompt) {
	defer p.end()
	var response sdk.PromptResponse
	result := make(chan error, 1)
	go func() {
		var err error
		response, err = d.run(p)
		result <- err
	}()
	var again <-chan time.Time
	for stopping := p.stopping.Done(); ; stopping, again = nil, time.After(cancelAgainAfter) {
		select {
		case err := <-result:
			if !errors.Is(err, errGone) { // Otherwise the end of the session tells what happened.
				d.conclude(p, response, err)
			}
			return
		case <-stopping:
		case <-again:
		}
		// If this fails, so does the prompt.
		_ = d.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: d.session})
		p.end()
	}
}

var errGone = errors.New("the agent has exited")

// run sends a prompt, and returns once all the work that comes of it has ended.
func (d *driver) run(p *prompt) (response sdk.PromptResponse, err error) {
	response.StopReason = sdk.StopReasonEndTurn
	if !p.unprompted {
		response, err = withLogin(p.stopping, d, func() (sdk.PromptResponse, error) {
			return sdk.SendRequest[sdk.PromptResponse](d.conn, context.Background(), sdk.AgentMethodSessionPrompt,
				sdk.PromptRequest{SessionId: d.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(p.text)}})
		})
	}
	if err == nil && response.StopReason == sdk.StopReasonEndTurn {
		err = d.awaitIdle()
	}
	if err != nil && d.gone() {
		err = errGone
	}
	return response, err
}

func (d *driver) conclude(p *prompt, response sdk.PromptResponse, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer close(p.answered)
	d.desk.Flush()
	d.abandonCalls()
	d.countTokens(response.Usage)
	d.setIdle()
	d.prompt = nil
	if len(p.next) > 0 && !p.cancelled {
		d.send(strings.Join(p.next, "\n\n"))
		return
	}
	d.lastEnd.outcome, d.lastEnd.failure = d.judge(p, response.StopReason, err)
	d.activity.failure = ""
	d.desk.EndTurn(d.lastEnd.outcome, d.lastEnd.failure)
}

var failedStops = map[sdk.StopReason]string{
	sdk.StopReasonMaxTokens:       "the model ran out of tokens before it finished",
	sdk.StopReasonMaxTurnRequests: "the agent reached its limit of requests for one turn",
	sdk.StopReasonRefusal:         "the model refused to go on",
}

func (d *driver) judge(p *prompt, stop sdk.StopReason, err error) (_ api.Outcome, failure string) {
	// Some agents answer a cancel with an error, or with end_turn. One that went on to give its answer was not cancelled.
	ranToEnd := p.ranOn && err == nil && stop == sdk.StopReasonEndTurn
	switch {
	case p.stopping.Err() != nil && !ranToEnd, stop == sdk.StopReasonCancelled:
		return api.OutcomeCancelled, ""
	case err != nil:
		return api.OutcomeFailed, d.explain(err)
	case failedStops[stop] != "":
		return api.OutcomeFailed, failedStops[stop]
	case stop != sdk.StopReasonEndTurn:
		return api.OutcomeFailed, fmt.Sprintf("the agent stopped for a reason that we don't know: %q", stop)
	case d.activity.failure != "":
		return api.OutcomeFailed, d.activity.failure
	case p.unprompted && p.last == nothing: // The work is as finished as it was.
		return d.lastEnd.outcome, d.lastEnd.failure
	case p.last == wasDenied: // It dropped its work there.
		return api.OutcomeCancelled, ""
	case p.command: // One of the agent's own commands need not answer, or cost.
	case p.last == nothing: // Gemini ends so when the model's reply is blocked or malformed.
		return api.OutcomeFailed, "the agent ended its turn without an answer"
	case !p.priced && !p.unprompted && d.desk.Budgeted():
		return api.OutcomeFailed, "the budget can't be enforced: the agent reported no cost for this turn\nchoose a model whose prices it knows"
	}
	return api.OutcomeCompleted, ""
}

func (d *driver) note(latest act) {
	if d.prompt != nil {
		d.prompt.last = latest
		d.prompt.ranOn = latest == spoke && d.prompt.over.Err() != nil && d.activity.idle == nil
	}
}
