package agent_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
)

func TestSilenceAlertsOnlyWhileTheAgentOwesUsSomething(t *testing.T) {
	atDesk(t, agentconfig.Config{}, func(f *fixture) {
		after := func(wait time.Duration) []api.Cause {
			time.Sleep(wait)
			return f.alerts()
		}
		assert.Equal(f.t, []api.Cause{api.CauseStuck}, after(time.Minute))
		f.Ready()
		assert.Empty(f.t, after(time.Hour), "idle")

		f.StartTurn()
		ctx, withdraw := context.WithCancel(f.t.Context())
		f.ask(ctx, api.Approval)
		assert.Empty(f.t, after(time.Hour), "waiting for a human")
		withdraw()
		assert.Empty(f.t, after(stallAfter-time.Second))
		f.Retrying(1, "overloaded")
		assert.Equal(f.t, []api.Cause{api.CauseStalled}, after(time.Second), "a retry is no progress")
		f.Write(api.DeltaMessage, "back")
		assert.Empty(f.t, f.alerts())
	})
}

func TestEndOfATurnClosesWhatItLeftOpen(t *testing.T) {
	atDesk(t, agentconfig.Config{Secrets: []string{"key", "key-123"}}, func(f *fixture) {
		f.StartTurn()
		f.StartTool(api.ToolStarted{ID: "call", Name: "bash"})
		f.ShowOutput("call", "so far")
		f.Write(api.DeltaMessage, "half a")
		_, approval := f.ask(f.t.Context(), api.Approval)
		_, question := f.ask(f.t.Context(), api.Question)

		f.EndTurn(api.OutcomeFailed, "key-123 was refused")

		assert.Equal(f.t, "half a", logged[api.MessageCreated](f)[0].Text)
		assert.Equal(f.t,
			[]api.ToolFinished{{ID: logged[api.ToolStarted](f)[0].ID, Outcome: api.OutcomeCancelled, Output: "so far"}},
			logged[api.ToolFinished](f))
		assert.Equal(f.t, api.Deny, (<-approval).Decision)
		assert.Empty(f.t, question, "a question outlasts its turn")
		assert.Equal(f.t, "[hidden] was refused", logged[api.TurnFinished](f)[0].Error)
	})
}

func TestToolCallsWithOneIDAreToldApart(t *testing.T) {
	atDesk(t, agentconfig.Config{}, func(f *fixture) {
		for range 2 {
			f.StartTool(api.ToolStarted{ID: "call_0", Name: "bash"})
			f.FinishTool(api.ToolFinished{ID: "call_0"})
		}
		finished := logged[api.ToolFinished](f)
		require.Len(f.t, finished, 2)
		assert.NotEqual(f.t, finished[0].ID, finished[1].ID)
	})
}

func TestLongTextIsCutAndSaysSo(t *testing.T) {
	atDesk(t, agentconfig.Config{}, func(f *fixture) {
		long := "start" + strings.Repeat("é", api.MaxText) + "end"
		f.Write(api.DeltaMessage, long)
		f.StartTool(api.ToolStarted{ID: "call", Name: "bash"})
		f.FinishTool(api.ToolFinished{ID: "call", Output: long})

		output := logged[api.ToolFinished](f)[0].Output
		assert.True(f.t, strings.HasSuffix(output, "end"), "a tool's output keeps its end")
		for _, text := range []string{logged[api.MessageCreated](f)[0].Text, output} {
			assert.True(f.t, strings.HasPrefix(text, "start") && strings.Contains(text, "bytes cut]"))
			assert.Less(f.t, len(text), api.MaxText+100)
			assert.True(f.t, utf8.ValidString(text), "no character is cut in two")
		}
	})
}

func TestSlowViewerGetsTheSameTextInFewerDeltas(t *testing.T) {
	atDesk(t, agentconfig.Config{}, func(f *fixture) {
		deltas := make(chan api.Delta)
		f.Write(api.DeltaMessage, "before ")
		ctx, leave := context.WithCancel(f.t.Context())
		go f.Deltas(ctx, func(d api.Delta) error { deltas <- d; return ctx.Err() }) //nolint:errcheck // it ends with ctx
		synctest.Wait()
		for range 100 {
			f.Write(api.DeltaMessage, "x")
		}

		first, second := <-deltas, <-deltas
		leave()
		time.Sleep(time.Second)
		f.Flush()

		id := logged[api.MessageCreated](f)[0].ID
		assert.Equal(f.t, api.Delta{ID: id, Kind: api.DeltaMessage, Text: "before "}, first)
		assert.Equal(f.t, api.Delta{ID: id, Kind: api.DeltaMessage, Text: strings.Repeat("x", 100), Append: true}, second)
	})
}

func TestLinesEndAtLineFeedsAloneAndAreCutAtTheLimit(t *testing.T) {
	var lines []agent.Line
	for line := range agent.Lines(strings.NewReader("a\u2028b\rc\n\n" + strings.Repeat("x", agent.MaxLine+5) + "\nlast")) {
		lines = append(lines, line)
	}
	require.Len(t, lines, 3)
	assert.Equal(t, agent.Line{Text: []byte("a\u2028b\rc")}, lines[0])
	assert.Equal(t, [2]int{agent.MaxLine, 5}, [2]int{len(lines[1].Text), lines[1].Cut})
	assert.Equal(t, agent.Line{Text: []byte("last")}, lines[2])
}
