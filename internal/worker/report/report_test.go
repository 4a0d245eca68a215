package report

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// fakeCore records the events that it receives. It receives none while it is unreachable.
type fakeCore struct {
	unreachable bool
	events      []api.Payload
}

func (c *fakeCore) Report(_ context.Context, _ api.WorkerRef, report api.Report) error {
	if c.unreachable {
		return api.Unavailable(api.CodeCoreUnreachable, "unreachable")
	}
	c.events = append(c.events, report.Events...)
	return nil
}

func TestTheLastCountMadeWhileTheCoreWasUnreachableReachesItFirst(t *testing.T) {
	core := &fakeCore{}
	run := api.RunRef{SessionID: "s", Run: 1}
	sessions := session.NewRegistry(runtime.Host{DataDir: t.TempDir()})
	_, err := sessions.Open(run.SessionID)
	require.NoError(t, err)
	reporter := New(core, sessions)
	count := func(files int) api.Payload {
		event := api.WorktreeChanged{Changes: api.Changes{Files: files}}
		reporter.SendLatest(t.Context(), api.Report{RunRef: run, Events: []api.Payload{event}})
		return event
	}
	countTwiceWhileUnreachable := func(files int) api.Payload {
		core.unreachable = true
		count(files - 1)
		last := count(files)
		core.unreachable = false
		return last
	}

	first := countTwiceWhileUnreachable(2)
	reporter.FlushUnsent(t.Context())
	second := countTwiceWhileUnreachable(4)
	ended := api.SessionEnded{Reason: api.Exited}
	require.NoError(t, reporter.Events(t.Context(), run, ended))
	reporter.FlushUnsent(t.Context())

	assert.Equal(t, []api.Payload{first, second, ended}, core.events)
}
