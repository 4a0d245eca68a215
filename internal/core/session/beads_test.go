package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestADispatchedAgentThatLeavesNothingRaisesAnAlert(t *testing.T) {
	s := after(Session{}, api.SessionCreated{Agent: "pi", Bead: "t-1", Dispatched: true}, assigned, launched, idle)
	exit := api.Report{RunRef: s.RunRef(), Events: []api.Payload{exited}}
	assert.Equal(t, "session.ended escalation.opened", outline(s.Observe(worker, exit, nil)))

	s = after(s, api.WorktreeChanged{Changes: api.Changes{Files: 1}})
	assert.Equal(t, "session.ended", outline(s.Observe(worker, exit, nil)))
}

var claimed = api.BeadAssigned{Assignment: api.Assignment{ID: "t-1", Title: "Fix it"}, Repo: "/top", Brief: "Work on it"}

func TestOnlyTheFirstClaimSendsTheBeadsText(t *testing.T) {
	s := after(Session{}, api.SessionCreated{Bead: "t-1", Title: "t-1", Untitled: true, Repo: "/top/sub"}, assigned)
	change, err := observe(claimed)(s)
	assert.Equal(t, "bead.assigned message.created", outline(change, err))
	assert.Equal(t, api.MessageCreated{ID: api.BriefID(s.ID), Role: api.RoleUser, Text: claimed.Brief}, change.Events[1])

	s = after(s, change.Events...)
	assert.Equal(t, []string{"Fix it", "/top"}, []string{s.Title, s.Repo})
	renamed := claimed
	renamed.Title = "Fix it well"
	assert.Empty(t, outline(observe(claimed)(s)))
	assert.Equal(t, "bead.assigned", outline(observe(renamed)(s)))
}

func TestOnlyAnAbandonedBeadIsReleased(t *testing.T) {
	holding := after(Session{}, api.SessionCreated{Bead: "t-1"}, assigned, claimed, launched, idle)
	edited := after(holding, api.WorktreeChanged{Changes: api.Changes{Files: 1}})
	landing := after(edited, api.LandRequested{ID: "l"})
	stopped := api.SessionEnded{Reason: api.Stopped}
	for _, c := range []struct {
		name     string
		from     Session
		end      api.SessionEnded
		released bool
	}{
		{"stopped", edited, stopped, true},
		{"failed", holding, api.SessionEnded{Reason: api.Failed}, true},
		{"exited with nothing", holding, exited, true},
		{"exited with work", edited, exited, false},
		{"lost", holding, api.SessionEnded{Reason: api.Lost}, false},
		{"stopped while landing", landing, stopped, false},
		{"stopped once landed", after(landing, api.LandSucceeded{}), stopped, false},
	} {
		change, err := observe(c.end)(c.from)
		require.NoError(t, err)
		if c.released {
			assert.Equal(t, []api.Work{{Bead: &api.BeadWork{ID: "t-1"}}}, change.Tasks, c.name)
		} else {
			assert.Empty(t, change.Tasks, c.name)
		}
	}
}

func TestAMessageThatDoesNotReachADispatchedAgentRaisesAnAlert(t *testing.T) {
	s := after(Session{}, api.SessionCreated{Agent: "pi", Bead: "t-1", Dispatched: true}, assigned, launched, idle, userMessage("1"))
	for cause, want := range map[string]string{"it takes no pastes": "message.settled escalation.opened", "cancelled": "message.settled"} {
		failure := api.Report{RunRef: s.RunRef(), Events: []api.Payload{api.MessageSettled{ID: "1", State: api.MessageFailed, Error: cause}}}
		assert.Equal(t, want, outline(s.Observe(worker, failure, nil)))
	}
}

func TestAResumeSendsTheBeadsTextThatAFailedStartNeverDelivered(t *testing.T) {
	for state, want := range map[api.MessageState]string{api.MessageFailed: "bead.assigned message.created", api.MessageDelivered: ""} {
		brief := api.BriefID(starting.ID)
		s := after(starting, claimed, userMessage(brief), api.MessageSettled{ID: brief, State: state}, exited, api.SessionResumed{}, assigned)
		assert.Equal(t, want, outline(s.Observe(worker, api.Report{RunRef: s.RunRef(), Events: []api.Payload{claimed}}, nil)))
	}
}
