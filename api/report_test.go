package api

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReportKeepsTheTypesOfItsEventsOnTheWire(t *testing.T) {
	sent := Report{ID: "r", RunRef: RunRef{SessionID: "s", Run: 2}, Task: &TaskRef{ID: 1, Epoch: 3}, Done: true, Events: []Payload{
		StatusChanged{Status: Idle}, TurnStarted{},
	}}
	text, err := json.Marshal(sent)
	require.NoError(t, err)
	var got Report
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, sent, got)
}

func FuzzAReportThatWasReadIsPassedOnUnchanged(f *testing.F) {
	every, err := json.Marshal(Report{Journal: &Span{To: 1}, Events: Payloads()})
	require.NoError(f, err)
	f.Add(every)
	f.Add([]byte(`{"events": [{"type": "moon.rose", "payload": [1]}, {"type": "turn.started", "payload": null}, {"type": ""}], "problem": {}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var read, again Report
		if json.Unmarshal(text, &read) != nil {
			return
		}
		written, err := json.Marshal(read)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &again))
		rewritten, err := json.Marshal(again)
		require.NoError(t, err)
		require.Equal(t, string(written), string(rewritten))
	})
}
