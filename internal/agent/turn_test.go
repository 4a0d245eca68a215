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

func TestSilenceRaisesAnAlertOnlyWhileTheAgentIsStartingOrWorking(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		after := func(wait time.Duration) []api.Cause {
			time.Sleep(wait)
			return f.alerts()
		}
		assert.Equal(f.t, []api.Cause{api.CauseStuck}, after(time.Minute))
		f.Ready()
		assert.Empty(f.t, after(time.Hour), "idle")

		f.Turn.Start()
		ctx, withdraw := context.WithCancel(f.t.Context())
		f.ask(ctx, api.Approval)
		assert.Empty(f.t, after(time.Hour), "waiting for a human")
		withdraw()
		assert.Empty(f.t, after(stallAfter-time.Second))
		f.Turn.Retrying(1, "overloaded")
		assert.Equal(f.t, []api.Cause{api.CauseStalled}, after(time.Second), "a retry is no progress")
		f.Output.Write(api.DeltaMessage, "back")
		assert.Empty(f.t, f.alerts())
	})
}

func TestEndOfATurnClosesWhatItLeftOpen(t *testing.T) {
	withController(t, agentconfig.Config{Secrets: []string{"key", "key-123"}}, func(f *fixture) {
		f.Turn.Start()
		f.Output.StartTool(api.ToolStarted{ID: "call", Name: "bash"})
		f.Output.SetToolOutput("call", "so far")
		f.Output.Write(api.DeltaMessage, "half a")
		_, approval := f.ask(f.t.Context(), api.Approval)
		_, question := f.ask(f.t.Context(), api.Question)

		f.Turn.End(api.OutcomeFailed, "key-123 was refused")

		assert.Equal(f.t, "half a", journaled[api.MessageCreated](f)[0].Text)
		assert.Equal(f.t,
			[]api.ToolFinished{{ID: journaled[api.ToolStarted](f)[0].ID, Outcome: api.OutcomeCancelled, Output: "so far"}},
			journaled[api.ToolFinished](f))
		assert.Equal(f.t, api.Deny, (<-approval).Decision)
		assert.Empty(f.t, question, "a question outlasts its turn")
		assert.Equal(f.t, "[hidden] was refused", journaled[api.TurnFinished](f)[0].Error)
	})
}

func TestToolCallsWithOneIDAreToldApart(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		for range 2 {
			f.Output.StartTool(api.ToolStarted{ID: "call_0", Name: "bash"})
			f.Output.FinishTool(api.ToolFinished{ID: "call_0"})
		}
		finished := journaled[api.ToolFinished](f)
		require.Len(f.t, finished, 2)
		assert.NotEqual(f.t, finished[0].ID, finished[1].ID)
	})
}

func TestLongTextIsCutAndSaysSo(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		long := "start" + strings.Repeat("é", api.MaxText) + "end"
		f.Output.Write(api.DeltaMessage, long)
		f.Output.StartTool(api.ToolStarted{ID: "call", Name: "bash"})
		f.Output.FinishTool(api.ToolFinished{ID: "call", Output: long})

		output := journaled[api.ToolFinished](f)[0].Output
		assert.True(f.t, strings.HasSuffix(output, "end"), "a tool's output keeps its end")
		for _, text := range []string{journaled[api.MessageCreated](f)[0].Text, output} {
			assert.True(f.t, strings.HasPrefix(text, "start") && strings.Contains(text, "bytes cut]"))
			assert.Less(f.t, len(text), api.MaxText+100)
			assert.True(f.t, utf8.ValidString(text), "no character is cut in two")
		}
	})
}

func TestSlowViewerGetsTheSameTextInFewerDeltas(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		deltas := make(chan api.Delta)
		f.Output.Write(api.DeltaMessage, "before ")
		ctx, stopViewing := context.WithCancel(f.t.Context())
		send := func(d api.Delta) error {
			deltas <- d
			return ctx.Err()
		}
		go f.Deltas(ctx, send) //nolint:errcheck // it ends with ctx
		synctest.Wait()
		for range 100 {
			f.Output.Write(api.DeltaMessage, "x")
		}

		first := <-deltas
		second := <-deltas
		stopViewing()
		time.Sleep(time.Second)
		f.Output.Flush()

		id := journaled[api.MessageCreated](f)[0].ID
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
	assert.Equal(t, [2]int{agent.MaxLine, 5}, [2]int{len(lines[1].Text), lines[1].DroppedBytes})
	assert.Equal(t, agent.Line{Text: []byte("last")}, lines[2])
}
