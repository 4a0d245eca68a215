package client

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestOnlyTheLatestWorkDecidesAFailure(t *testing.T) {
	var (
		started   = api.TurnStarted{}
		completed = api.TurnFinished{Outcome: api.OutcomeCompleted}
		failed    = api.TurnFinished{Outcome: api.OutcomeFailed, Error: "429"}
		cancelled = api.TurnFinished{Outcome: api.OutcomeCancelled}
		done      = api.WorkFinished{Outcome: api.OutcomeCompleted}
		delivered = api.MessageSettled{State: api.MessageDelivered}
		dropped   = api.MessageSettled{State: api.MessageFailed, Error: "too long"}
	)
	for _, test := range []struct {
		log  []api.Payload
		want string
	}{
		{[]api.Payload{delivered, started, completed, done}, ""},
		{[]api.Payload{started, failed}, "the turn failed: 429"},
		{[]api.Payload{started, failed, delivered}, ""},
		{[]api.Payload{started, failed, api.SessionResumed{}}, ""},
		{[]api.Payload{started, cancelled}, "the turn was cancelled"},
		{[]api.Payload{started, cancelled, api.WorkFinished{Outcome: api.OutcomeCancelled}}, "the turn was cancelled"},
		{[]api.Payload{started, cancelled, done}, ""},
		{[]api.Payload{started, dropped, completed, done}, "a message was not delivered: too long"},
		{[]api.Payload{dropped, started, completed, done}, ""},
	} {
		var events []api.Event
		for _, payload := range slices.Backward(test.log) {
			events = append(events, api.Event{Payload: payload})
		}
		assert.Equal(t, test.want, lastFailure(api.Session{}, events), "%#v", test.log)
	}
}
