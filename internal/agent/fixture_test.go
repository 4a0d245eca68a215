package agent_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/opencode"
	"github.com/andon/andon/internal/agent/pi"
	"github.com/andon/andon/internal/holder/host"
)

const stallAfter = 5 * time.Minute

// fixture is a running controller, with stand-ins for its journal and its driver.
type fixture struct {
	*agent.Controller
	t    *testing.T
	last int64 // the id of the last instruction

	mu      sync.Mutex
	events  []api.Payload
	calls   []string // the text of each message that the driver got, and "cancel" for a cancel
	refusal error    // what the driver returns for a message
}

// withController runs a test on a fake clock, where waiting takes no time.
func withController(t *testing.T, config agentconfig.Config, test func(*fixture)) {
	t.Helper()
	config.Protocol = api.ProtocolPi
	config.StallAfter = stallAfter
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t}
		var err error
		standIn := pi.Definition()
		standIn.NewDriver = func(*agent.Controller) agent.Driver { return standInDriver{f: f} }
		f.Controller, err = agent.New(config, host.Disk{}, f, agent.Definitions{standIn, claude.Definition(), opencode.Definition()})
		require.NoError(t, err)
		go f.Run(t.Context(), agent.Program{}) //nolint:errcheck // the stand-in never fails
		t.Cleanup(f.Close)
		synctest.Wait()
		test(f)
	})
}

func (f *fixture) Append(events ...api.Payload) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, events...)
}

func (f *fixture) follow(instruction api.Instruction) {
	f.last++
	instruction.ID = f.last
	require.NoError(f.t, f.Execute(f.t.Context(), instruction))
	synctest.Wait()
}

// send queues a message whose id is the same as its text.
func (f *fixture) send(text string, steer bool) {
	f.follow(api.Instruction{Deliver: &api.Delivery{MessageID: text, Text: text, Steer: steer}})
}

func (f *fixture) refuse(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = err
}

func (f *fixture) driverCalls() []string {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

func journaled[P api.Payload](f *fixture) (payloads []P) {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range f.events {
		if payload, ok := event.(P); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

func (f *fixture) messageStates() map[string]api.MessageState {
	messageStates := map[string]api.MessageState{}
	for _, settled := range journaled[api.MessageSettled](f) {
		require.NotContains(f.t, messageStates, settled.ID, "a message is settled once")
		messageStates[settled.ID] = settled.State
	}
	return messageStates
}

// alerts returns the causes of the open alerts.
func (f *fixture) alerts() (causes []api.Cause) {
	closed := journaled[api.EscalationClosed](f)
	for _, opened := range journaled[api.EscalationOpened](f) {
		if opened.Kind == api.Alert && !slices.ContainsFunc(closed, func(c api.EscalationClosed) bool { return c.ID == opened.ID }) {
			causes = append(causes, opened.Cause)
		}
	}
	return causes
}

// ask opens an escalation, and returns its id and a channel that receives its answer.
func (f *fixture) ask(ctx context.Context, kind api.EscalationKind) (string, <-chan api.Answer) {
	answered := make(chan api.Answer, 1)
	go func() {
		answer, _ := f.Escalations.Ask(ctx, api.Request{Kind: kind, Title: "May I?"})
		answered <- answer
	}()
	opened := journaled[api.EscalationOpened](f)
	return opened[len(opened)-1].ID, answered
}

type standInDriver struct {
	agent.Structured
	f *fixture
}

func (standInDriver) Prepare(argv, env []string) ([]string, []string, error) { return argv, env, nil }
func (standInDriver) SetModel(context.Context, string) error                 { return nil }

func (standInDriver) Run(ctx context.Context, _ agent.Program) error {
	<-ctx.Done()
	return nil
}

func (d standInDriver) Deliver(_ context.Context, message api.Delivery) error {
	if err := d.record(message.Text); err != nil {
		return err
	}
	d.f.Turn.Start()
	return nil
}

func (d standInDriver) Cancel(context.Context) error { return d.record("cancel") }

func (d standInDriver) record(what string) error {
	d.f.mu.Lock()
	defer d.f.mu.Unlock()
	if d.f.refusal == nil {
		d.f.calls = append(d.f.calls, what)
	}
	return d.f.refusal
}
