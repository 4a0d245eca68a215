package dispatch

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// logOf numbers events from 1, oldest first.
func logOf(payloads ...api.Payload) (past history) {
	for i, payload := range payloads {
		past = append(past, api.Event{ID: fmt.Sprint("e", i+1), Seq: int64(i + 1), Type: payload.EventType(), Payload: payload})
	}
	slices.Reverse(past)
	return past
}

func TestWhatIsDueForASession(t *testing.T) {
	var (
		told      = api.MessageDispatched{}
		done      = api.WorkFinished{Outcome: api.OutcomeCompleted}
		tried     = api.LandRequested{}
		cancelled = api.TurnCancelled{}
		resumed   = api.SessionResumed{}
		left      = api.SessionEnded{Reason: api.Exited, ExitCode: new(0)}
		crashed   = api.SessionEnded{Reason: api.Exited, ExitCode: new(137)}
		lost      = api.SessionEnded{Reason: api.Lost}

		failure  = []api.Waiting{{ID: "failure", Kind: api.Alert, Cause: api.CauseFailed}}
		conflict = []api.Waiting{{ID: "conflict", Kind: api.Alert, Cause: api.CauseLanding}}
		dirty    = []api.Waiting{{ID: "dirty", Kind: api.Alert, Cause: api.CauseLanding}}
		open     = []api.Escalation{{Request: api.Request{ID: "conflict", Feedback: "mend it"}}, {Request: api.Request{ID: "dirty"}}}
	)
	failed := func(times int) *api.Landing { return &api.Landing{State: api.LandRefused, Failures: times} }

	for name, c := range map[string]struct {
		session api.Session
		past    history
		review  bool
		want    step
	}{
		"finished work lands":           {session: api.Session{Finished: true}, past: logOf(told, done), want: step{land, "e2"}},
		"or waits for review":           {session: api.Session{Finished: true}, past: logOf(told, done), review: true, want: nothing},
		"a clean exit lands":            {past: logOf(told, left), want: step{land, "e2"}},
		"finished work outlasts a loss": {session: api.Session{Finished: true, Waiting: failure}, past: logOf(done, lost), want: step{land, "e1"}},
		"and in review is not resumed":  {session: api.Session{Finished: true, Waiting: failure}, past: logOf(done, lost), review: true, want: nothing},

		"a guess does not land":      {session: api.Session{Status: api.Idle, StatusGuessed: true}, past: logOf(told), want: nothing},
		"nor work that was reopened": {past: logOf(done, told), want: nothing},
		"nor a cancelled turn":       {session: api.Session{Finished: true}, past: logOf(api.WorkFinished{Outcome: api.OutcomeCancelled}), want: nothing},
		"nor an exit on a cancel":    {past: logOf(told, cancelled, left), want: nothing},
		"nor an exit on a failure":   {session: api.Session{LastTurn: &api.TurnFinished{Outcome: api.OutcomeFailed}}, past: logOf(left), want: nothing},
		"nor with a question open":   {session: api.Session{Finished: true, Waiting: []api.Waiting{{Kind: api.Question}}}, past: logOf(done), want: nothing},
		"nor on a stale reading":     {session: api.Session{Finished: true, Seq: 1}, past: logOf(done, told, done), want: nothing},
		"work after a cancel lands":  {session: api.Session{Finished: true}, past: logOf(cancelled, told, done), want: step{land, "e3"}},

		"a conflict goes back":      {session: api.Session{Waiting: conflict, Landing: failed(maxSendBacks)}, review: true, want: step{sendBack, "conflict"}},
		"until it has too often":    {session: api.Session{Waiting: conflict, Landing: failed(maxSendBacks + 1)}, want: nothing},
		"a dirty base waits":        {session: api.Session{Finished: true, Waiting: dirty, Landing: failed(1)}, past: logOf(done, tried), want: nothing},
		"also once it is dismissed": {session: api.Session{Finished: true, Landing: failed(1)}, past: logOf(done, tried, left), want: nothing},
		"mended work lands":         {session: api.Session{Finished: true, Landing: failed(1)}, past: logOf(done, tried, told, done), want: step{land, "e4"}},

		"a crash is resumed":            {session: api.Session{Waiting: failure}, past: logOf(told, crashed), want: step{revive, "e2"}},
		"and so is a loss":              {session: api.Session{Waiting: failure}, past: logOf(crashed, resumed, lost), want: step{revive, "e3"}},
		"but not a third time":          {session: api.Session{Waiting: failure}, past: logOf(crashed, resumed, lost, resumed, crashed), want: nothing},
		"nor once it is dismissed":      {past: logOf(told, crashed), want: nothing},
		"nor a start that failed":       {session: api.Session{Waiting: failure}, past: logOf(api.SessionEnded{Reason: api.Failed}), want: nothing},
		"nor a death on a cancel":       {session: api.Session{Waiting: failure}, past: logOf(told, cancelled, crashed), want: nothing},
		"half a revival is finished":    {past: logOf(crashed, resumed), want: step{revive, "e1"}},
		"a whole one is left alone":     {past: logOf(crashed, resumed, told), want: nothing},
		"a failed turn after one waits": {session: api.Session{Waiting: failure}, past: logOf(crashed, resumed, told), want: nothing},
	} {
		s := c.session
		if s.Seq == 0 {
			s.Seq = int64(len(c.past))
		}
		if end, ok := c.past.last("session.ended", "session.resumed").Payload.(api.SessionEnded); ok {
			s.Status, s.EndReason, s.ExitCode = api.Ended, end.Reason, end.ExitCode
		}
		assert.Equal(t, c.want, decide(api.Dispatch{Land: !c.review}, s, c.past, open), name)
	}
}

func TestOnlyItsOwnUnlandedSessionsAreInHand(t *testing.T) {
	assert.True(t, isInHand(api.Session{Dispatched: true, Landing: &api.Landing{State: api.LandRefused}}))
	for _, s := range []api.Session{
		{Bead: "t-1"},
		{Dispatched: true, Landed: true, LandedOnBase: true},
		{Dispatched: true, Landing: &api.Landing{State: api.LandChecking}},
		{Dispatched: true, EndReason: api.Stopped},
	} {
		assert.False(t, isInHand(s), "%+v", s)
	}
}
