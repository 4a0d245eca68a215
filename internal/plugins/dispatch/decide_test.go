package dispatch

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// historyOf takes payloads oldest first, and numbers their events from 1.
func historyOf(payloads ...api.Payload) (past history) {
	for i, payload := range payloads {
		past = append(past, api.Event{ID: fmt.Sprint("e", i+1), Seq: int64(i + 1), Type: payload.EventType(), Payload: payload})
	}
	slices.Reverse(past)
	return past
}

func TestTheNextStepForASession(t *testing.T) {
	var (
		sent      = api.MessageDispatched{}
		done      = api.WorkFinished{Outcome: api.OutcomeCompleted}
		landing   = api.LandRequested{}
		cancelled = api.TurnCancelled{}
		resumed   = api.SessionResumed{}
		exited    = api.SessionEnded{Reason: api.Exited, ExitCode: new(0)}
		crashed   = api.SessionEnded{Reason: api.Exited, ExitCode: new(137)}
		lost      = api.SessionEnded{Reason: api.Lost}

		failure  = []api.Waiting{{ID: "failure", Kind: api.Alert, Cause: api.CauseFailed}}
		conflict = []api.Waiting{{ID: "conflict", Kind: api.Alert, Cause: api.CauseLanding}}
		dirty    = []api.Waiting{{ID: "dirty", Kind: api.Alert, Cause: api.CauseLanding}}
		open     = []api.Escalation{{Request: api.Request{ID: "conflict", Feedback: "fix it"}}, {Request: api.Request{ID: "dirty"}}}
	)
	failed := func(times int) *api.Landing { return &api.Landing{State: api.LandRefused, Failures: times} }

	for name, test := range map[string]struct {
		session api.Session
		past    history
		review  bool
		want    step
	}{
		"finished work lands":           {session: api.Session{Finished: true}, past: historyOf(sent, done), want: step{actionLand, "e2"}},
		"or waits for review":           {session: api.Session{Finished: true}, past: historyOf(sent, done), review: true, want: noStep},
		"a clean exit lands":            {past: historyOf(sent, exited), want: step{actionLand, "e2"}},
		"finished work survives a loss": {session: api.Session{Finished: true, Waiting: failure}, past: historyOf(done, lost), want: step{actionLand, "e1"}},
		"and in review is not resumed":  {session: api.Session{Finished: true, Waiting: failure}, past: historyOf(done, lost), review: true, want: noStep},

		"a guessed status does not land": {session: api.Session{Status: api.Idle, StatusGuessed: true}, past: historyOf(sent), want: noStep},
		"nor work that was reopened":     {past: historyOf(done, sent), want: noStep},
		"nor a cancelled turn":           {session: api.Session{Finished: true}, past: historyOf(api.WorkFinished{Outcome: api.OutcomeCancelled}), want: noStep},
		"nor an exit after a cancel":     {past: historyOf(sent, cancelled, exited), want: noStep},
		"nor an exit after a failure":    {session: api.Session{LastTurn: &api.TurnFinished{Outcome: api.OutcomeFailed}}, past: historyOf(exited), want: noStep},
		"nor with a question open":       {session: api.Session{Finished: true, Waiting: []api.Waiting{{Kind: api.Question}}}, past: historyOf(done), want: noStep},
		"nor from an outdated session":   {session: api.Session{Finished: true, Seq: 1}, past: historyOf(done, sent, done), want: noStep},
		"work after a cancel lands":      {session: api.Session{Finished: true}, past: historyOf(cancelled, sent, done), want: step{actionLand, "e3"}},

		"a conflict goes back":      {session: api.Session{Waiting: conflict, Landing: failed(maxSendBacks)}, review: true, want: step{actionSendBack, "conflict"}},
		"but not too many times":    {session: api.Session{Waiting: conflict, Landing: failed(maxSendBacks + 1)}, want: noStep},
		"a dirty base waits":        {session: api.Session{Finished: true, Waiting: dirty, Landing: failed(1)}, past: historyOf(done, landing), want: noStep},
		"also once it is dismissed": {session: api.Session{Finished: true, Landing: failed(1)}, past: historyOf(done, landing, exited), want: noStep},
		"fixed work lands":          {session: api.Session{Finished: true, Landing: failed(1)}, past: historyOf(done, landing, sent, done), want: step{actionLand, "e4"}},

		"a crash is resumed":             {session: api.Session{Waiting: failure}, past: historyOf(sent, crashed), want: step{actionResume, "e2"}},
		"and so is a loss":               {session: api.Session{Waiting: failure}, past: historyOf(crashed, resumed, lost), want: step{actionResume, "e3"}},
		"but not a third time":           {session: api.Session{Waiting: failure}, past: historyOf(crashed, resumed, lost, resumed, crashed), want: noStep},
		"nor once it is dismissed":       {past: historyOf(sent, crashed), want: noStep},
		"nor a start that failed":        {session: api.Session{Waiting: failure}, past: historyOf(api.SessionEnded{Reason: api.Failed}), want: noStep},
		"nor a crash after a cancel":     {session: api.Session{Waiting: failure}, past: historyOf(sent, cancelled, crashed), want: noStep},
		"a resume gets its message":      {past: historyOf(crashed, resumed), want: step{actionResume, "e1"}},
		"but only once":                  {past: historyOf(crashed, resumed, sent), want: noStep},
		"a failed turn after that waits": {session: api.Session{Waiting: failure}, past: historyOf(crashed, resumed, sent), want: noStep},
	} {
		s := test.session
		if s.Seq == 0 {
			s.Seq = int64(len(test.past))
		}
		if end, ok := test.past.last("session.ended", "session.resumed").Payload.(api.SessionEnded); ok {
			s.Status = api.Ended
			s.EndReason = end.Reason
			s.ExitCode = end.ExitCode
		}
		assert.Equal(t, test.want, decide(api.Dispatch{Land: !test.review}, s, test.past, open), name)
	}
}

func TestOnlyItsOwnUnlandedSessionsAreManaged(t *testing.T) {
	assert.True(t, isManaged(api.Session{Dispatched: true, Landing: &api.Landing{State: api.LandRefused}}))
	for _, s := range []api.Session{
		{Bead: "t-1"},
		{Dispatched: true, Landed: true, LandedOnBase: true},
		{Dispatched: true, Landing: &api.Landing{State: api.LandChecking}},
		{Dispatched: true, EndReason: api.Stopped},
	} {
		assert.False(t, isManaged(s), "%+v", s)
	}
}
