package soak_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// chat is a conversation in which each step needs one approval. It records what Andon acknowledged.
type chat struct {
	*installation
	session *harness.Session
	events  *tail
	alerts  int // how many alerts a slow start raised

	sent    []api.Message
	answers []api.EscalationClosed
	replies []string // what the agent must have said
}

func (r *installation) newChat(at placement, agent string) *chat {
	c := &chat{installation: r}
	c.session, c.events = r.open(at, api.NewSession{Agent: agent})
	c.session.AwaitStatus(api.Idle)
	c.alerts = len(c.session.Events("escalation.opened"))
	for range c.alerts {
		_, err := next[api.EscalationOpened](r.Context(), c.events)
		require.NoError(r.t, err)
	}
	return c
}

// converse sends all the messages at once, so that the later ones are queued.
// Then it answers the request for approval that the last one causes.
func (c *chat) converse(ctx context.Context, decision api.Decision, texts ...string) error {
	for _, text := range texts {
		message, err := c.send(ctx, c.session.ID, text)
		if err != nil {
			return err
		}
		message.State = api.MessageDelivered
		c.sent = append(c.sent, message)
	}
	opened, err := next[api.EscalationOpened](ctx, c.events)
	for err == nil && opened.Cause == api.CauseDiskFull {
		opened, err = next[api.EscalationOpened](ctx, c.events)
	}
	if err != nil {
		return err
	}
	if opened.Kind != api.Approval {
		return fmt.Errorf("an escalation that is no approval: %+v", opened)
	}
	answer := api.Answer{Decision: decision}
	if _, err := retryCall(ctx, func(ctx context.Context) (api.Escalation, error) {
		return c.Client.Respond(ctx, opened.ID, api.Response{Answer: answer})
	}); err != nil {
		return err
	}
	c.answers = append(c.answers, api.EscalationClosed{ID: opened.ID, State: api.EscalationAnswered, Answer: &answer})
	_, err = next[api.WorkFinished](ctx, c.events)
	return err
}

func (c *chat) audit(t *testing.T) {
	t.Helper()
	var sent []api.Message
	var replies []string
	for _, message := range c.session.Snapshot().Messages {
		if message.Role == api.RoleUser {
			sent = append(sent, message)
		} else {
			replies = append(replies, message.Text)
		}
	}
	assert.Equal(t, c.sent, sent)
	assert.Equal(t, c.replies, replies)
	// The last alert of a full disk may come late, so each list is read once, and in this order.
	closed := harness.Payloads[api.EscalationClosed](c.session)
	escalations := harness.Payloads[api.EscalationOpened](c.session)
	diskAlerts := map[string]bool{}
	for _, opened := range escalations {
		if opened.Cause == api.CauseDiskFull {
			diskAlerts[opened.ID] = true
		}
	}
	assert.Len(t, escalations, c.alerts+len(diskAlerts)+len(c.answers))
	closed = slices.DeleteFunc(closed, func(e api.EscalationClosed) bool { return diskAlerts[e.ID] })
	assert.Equal(t, c.answers, closed[c.alerts:])
	warnings := harness.Payloads[api.AgentWarned](c.session)
	if c.disks.fillCount.Load() > 0 {
		warnings = slices.DeleteFunc(warnings, func(w api.AgentWarned) bool { return strings.HasPrefix(w.Text, "no checkpoint was made") })
	}
	assert.Empty(t, warnings)
	for eventType, count := range map[string]int{
		"session.launched": 1, "message.created": len(sent) + len(replies), "message.settled": len(sent),
		"turn.started": len(sent), "turn.finished": len(sent),
	} {
		assert.Len(t, c.session.Events(eventType), count, eventType)
	}
}

const askToRun = `ask {"sessionId":"only","toolCall":{"toolCallId":"t%d","title":"Run","kind":"execute","rawInput":{"command":"make"}},` +
	`"options":[{"optionId":"approve","name":"","kind":"allow_once"},{"optionId":"deny","name":"","kind":"reject_once"}]}`

// standInChat returns a load that talks to the stand-in ACP agent. That agent repeats each message and answer that it receives.
func (r *installation) standInChat(at placement) *load {
	c := r.newChat(at, "standin")
	random := r.newRandom()
	return &load{
		name: "chat with a stand-in, " + at.name,
		pace: 100 * time.Millisecond,
		step: func(ctx context.Context, n int) error {
			decision := []api.Decision{api.Approve, api.Deny}[random.IntN(2)]
			c.replies = append(c.replies, fmt.Sprint("reply ", n), "got selected "+string(decision))
			return c.converse(ctx, decision, fmt.Sprint("say reply ", n), fmt.Sprintf(askToRun, n))
		},
		audit: c.audit,
	}
}

// piChat returns a load in which real Pi appends a line to a file in each turn, with a command that needs approval.
func (r *installation) piChat(at placement) *load {
	r.Model.Otherwise(func(request model.Request) model.Reply {
		line := request.Last(model.User)
		if request.Messages[len(request.Messages)-1].Role == model.User {
			return model.Call("bash", model.Input{"command": "echo " + line + " >> lines"})
		}
		return model.Say("added ", line)
	})
	c := r.newChat(at, "pi")
	var added strings.Builder
	return &load{
		name: "chat with Pi, " + at.name,
		pace: 500 * time.Millisecond,
		step: func(ctx context.Context, n int) error {
			release := r.disks.worker.keepFree() // Neither Pi nor its command can cope with a full disk.
			defer release()
			line := fmt.Sprint("line ", n)
			fmt.Fprintln(&added, line)
			c.replies = append(c.replies, "added "+line)
			return c.converse(ctx, api.Approve, line)
		},
		audit: func(t *testing.T) {
			t.Helper()
			c.audit(t)
			assert.Equal(t, added.String(), r.ReadFile(c.session.Path("lines")))
			assert.Len(t, r.Model.Requests(), 2*len(c.sent))
		},
	}
}
