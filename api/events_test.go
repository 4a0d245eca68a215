package api_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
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

func TestEveryPayloadTypeIsListedOnceWithItsTraits(t *testing.T) {
	var listed []string
	eventTypes := map[string]bool{}
	for _, payload := range api.Payloads() {
		name := reflect.TypeOf(payload).Name()
		listed = append(listed, name)
		assert.False(t, eventTypes[payload.EventType()], "%s has the event type of another payload", name)
		eventTypes[payload.EventType()] = true

		traits := api.TraitsOf(payload)
		assert.NotZero(t, traits.Source, "the traits of %s need a Source", name)
		effects := []api.EventEffect{api.LogOnly, api.ChangesSession, api.ChangesTables, api.ChangesSession | api.ChangesTables}
		assert.Contains(t, effects, traits.Effect, "the traits of %s need an Effect", name)
	}
	assert.ElementsMatch(t, declaredPayloads(t), listed, "each type with an EventType method must be in the list payloads")
}

// declaredPayloads returns the names of the types that have an EventType method in the package's source.
func declaredPayloads(t *testing.T) (names []string) {
	t.Helper()
	method := regexp.MustCompile(`(?m)^func \((?:\w+ )?\*?(\w+)\) EventType\(\)`)
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, match := range method.FindAllStringSubmatch(string(source), -1) {
			if match[1] != "UnknownPayload" {
				names = append(names, match[1])
			}
		}
	}
	return names
}
