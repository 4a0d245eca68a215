package api_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestEveryPayloadComesBackAsItsOwnType(t *testing.T) {
	for _, payload := range append(api.Payloads(), api.SessionEnded{Reason: api.Exited, ExitCode: new(0)}) {
		assert.Regexp(t, `^[a-z]+\.[a-z_]+$`, payload.EventType())
		text, err := json.Marshal(api.Event{Seq: 7, Type: payload.EventType(), Payload: payload})
		require.NoError(t, err)
		var event api.Event
		require.NoError(t, json.Unmarshal(text, &event))
		assert.Equal(t, api.Event{Seq: 7, Type: payload.EventType(), Payload: payload}, event)
	}
}

func TestAnEventFromALaterReleasePassesThroughUnchanged(t *testing.T) {
	const payload = `{"phase":"full","craters":[1,2]}`
	var event api.Event
	require.NoError(t, json.Unmarshal([]byte(`{"type":"moon.rose","payload":`+payload+`}`), &event))
	assert.Equal(t, "moon.rose", event.Payload.EventType())

	text, err := json.Marshal(event.Payload)
	require.NoError(t, err)
	assert.JSONEq(t, payload, string(text))
}
