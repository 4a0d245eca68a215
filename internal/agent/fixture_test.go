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

// fixture is a running desk, with stand-ins for its journal and its driver.
type fixture struct {
	*agent.Controller
	t    *testing.T
	last int64 // the id of the last instruction

	mu      sync.Mutex
	events  []api.Payload
	got     []string // what the driver was handed, and "cancel" for a cancel
	refusal error    // what the driver answers to a message
}

// atDesk runs a test on a clock of its own, where waiting takes no time.
func atDesk(t *testing.T, brief agentconfig.Config, test func(*fixture)) {
	t.Helper()
	brief.Protocol, brief.StallAfter = api.ProtocolPi, stallAfter
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t}
		var err error
		standIn := pi.Definition()
		standIn.NewDriver = func(*agent.Controller) agent.Driver { return standInDriver{f: f} }
		f.Controller, err = agent.New(brief, host.Disk{}, f, agent.Definitions{standIn, claude.Definition(), opencode.Definition()})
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
	require.NoError(f.t, f.Follow(f.t.Context(), instruction))
	synctest.Wait()
}

// send uses the text as the message's id too.
func (f *fixture) send(text string, steer bool) {
	f.follow(api.Instruction{Deliver: &api.Delivery{MessageID: text, Text: text, Steer: steer}})
}

func (f *fixture) refuse(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = err
}

func (f *fixture) handed() []string {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.got)
}

func logged[P api.Payload](f *fixture) (payloads []P) {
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

func (f *fixture) fates() map[string]api.MessageState {
	fates := map[string]api.MessageState{}
	for _, settled := range logged[api.MessageSettled](f) {
		require.NotContains(f.t, fates, settled.ID, "a message is settled once")
		fates[settled.ID] = settled.State
	}
	return fates
}

// alerts gives the causes of the open ones.
func (f *fixture) alerts() (causes []api.Cause) {
	closed := logged[api.EscalationClosed](f)
	for _, opened := range logged[api.EscalationOpened](f) {
		if opened.Kind == api.Alert && !slices.ContainsFunc(closed, func(c api.EscalationClosed) bool { return c.ID == opened.ID }) {
			causes = append(causes, opened.Cause)
		}
	}
	return causes
}

// ask opens an escalation, and gives its id and where its end will show.
func (f *fixture) ask(ctx context.Context, kind api.EscalationKind) (string, <-chan api.Answer) {
	answered := make(chan api.Answer, 1)
	go func() {
		answer, _ := f.Ask(ctx, api.Request{Kind: kind, Title: "May I?"})
		answered <- answer
	}()
	opened := logged[api.EscalationOpened](f)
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
	if err := d.note(message.Text); err != nil {
		return err
	}
	d.f.StartTurn()
	return nil
}

func (d standInDriver) Cancel(context.Context) error { return d.note("cancel") }

func (d standInDriver) note(what string) error {
	d.f.mu.Lock()
	defer d.f.mu.Unlock()
	if d.f.refusal == nil {
		d.f.got = append(d.f.got, what)
	}
	return d.f.refusal
}
