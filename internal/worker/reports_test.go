package worker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

// awayCore is a stand-in that takes no report while it is away.
type awayCore struct {
	workerrpc.Scheduler
	away   bool
	events []api.Payload
}

func (c *awayCore) Report(_ context.Context, _ api.WorkerRef, report api.Report) error {
	if c.away {
		return api.Unavailable("core_unreachable", "away")
	}
	c.events = append(c.events, report.Events...)
	return nil
}

func TestTheLastCountMadeWhileTheCoreWasAwayReachesItFirst(t *testing.T) {
	core, run := &awayCore{}, api.RunRef{SessionID: "s", Run: 1}
	w := &Worker{core: core, sessions: map[string]*session{"s": {id: "s"}}}
	countWhileAway := func(files int) api.Payload {
		core.away = true
		w.tellChanges(t.Context(), run, api.Changes{Files: files - 1})
		w.tellChanges(t.Context(), run, api.Changes{Files: files})
		core.away = false
		return api.WorktreeChanged{Changes: api.Changes{Files: files}}
	}

	first := countWhileAway(2)
	w.sendAllOwed(t.Context())
	second, ended := countWhileAway(4), api.SessionEnded{Reason: api.Exited}
	require.NoError(t, w.report(t.Context(), api.Report{RunRef: run, Events: []api.Payload{ended}}))
	w.sendAllOwed(t.Context())

	assert.Equal(t, []api.Payload{first, second, ended}, core.events)
}
