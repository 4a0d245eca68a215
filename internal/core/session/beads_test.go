package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestFinishedWorkHoldsUpDependentsBeforeItHasBeenCounted(t *testing.T) {
	finished := after(running, api.WorkFinished{Outcome: api.OutcomeCompleted})
	assert.True(t, finished.HasUnlandedWork())
	assert.False(t, after(finished, exited).HasUnlandedWork())
}

func TestADispatchedAgentThatLeavesNothingRaisesAnAlert(t *testing.T) {
	s := after(Session{}, api.SessionCreated{Agent: "pi", Bead: "t-1", Dispatched: true}, assigned, launched, idle)
	exit := api.Report{RunRef: s.RunRef(), Events: []api.Payload{exited}}
	assert.Equal(t, "session.ended escalation.opened", outline(s.Observe(worker, exit, nil)))

	s = after(s, api.WorktreeChanged{Changes: api.Changes{Files: 1}})
	assert.Equal(t, "session.ended", outline(s.Observe(worker, exit, nil)))
}
