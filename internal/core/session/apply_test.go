package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestApplyHandlesExactlyTheEventsWhoseTraitsSaySo(t *testing.T) {
	// Some events apply only to an entrant, or during a rewind.
	s := after(Session{}, api.SessionCreated{Race: "r"}, api.RewindRequested{})
	for _, payload := range api.Payloads() {
		if _, isMessage := payload.(api.MessageCreated); isMessage {
			payload = userMessage("1")
		}
		_, handled := s.Apply(api.Event{Payload: payload})
		declared := api.TraitsOf(payload).Effect&api.ChangesSession != 0
		assert.Equal(t, declared, handled, "%T needs both ChangesSession in its traits and a case in apply.go, or neither", payload)
	}
}
