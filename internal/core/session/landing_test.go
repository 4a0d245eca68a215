package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

var (
	onMain  = api.WorktreeCreated{Worktree: api.Worktree{Base: "main"}}
	ready   = after(Session{}, api.SessionCreated{Agent: "pi", Title: "Fix it"}, assigned, onMain, launched, idle)
	landing = after(ready, api.LandRequested{ID: "l", NewLanding: api.NewLanding{Into: "main"}})
)

func land(request api.NewLanding) func(Session) (Change, error) {
	return func(s Session) (Change, error) { return s.Land("l", request) }
}

func TestWorkIsQueuedToLandOnlyWhileTheAgentIsNotWorking(t *testing.T) {
	withDefaults, detached := land(api.NewLanding{}), after(ready, api.WorktreeCreated{})
	alerted := after(ready, api.EscalationOpened{Request: api.Request{ID: "e", Kind: api.Alert, Cause: api.CauseLanding}})
	checkRules(t, []ruleCase{
		{"idle", ready, withDefaults, "land.requested"},
		{"ended", after(ready, exited), withDefaults, "land.requested"},
		{"only guessed to be working", after(ready, api.StatusChanged{Status: api.Working, Guessed: true}), withDefaults, "land.requested"},
		{"after a failure", alerted, withDefaults, "escalation.closed land.requested"},
		{"in a turn", after(ready, api.TurnStarted{}), withDefaults, "refused: turn_under_way"},
		{"starting", after(starting, onMain), withDefaults, "refused: turn_under_way"},
		{"landing", landing, withDefaults, "refused: already_landing"},
		{"in the user's folder", running, withDefaults, "refused: no_worktree"},
		{"from no branch", detached, withDefaults, "refused: no_base"},
		{"from no branch, into one", detached, land(api.NewLanding{Into: "main"}), "land.requested"},
		{"with a NUL", ready, land(api.NewLanding{Message: "a\x00"}), "refused: bad_text"},
	})
}

func TestALandingIsTakenAndThenLandedWithItsDefaults(t *testing.T) {
	s := ready
	s.Bead = "t-1"
	change, err := s.Land("l", api.NewLanding{Message: " "})
	require.NoError(t, err)

	want := api.LandRequested{ID: "l", DefaultMessage: true, NewLanding: api.NewLanding{Strategy: api.Squash, Into: "main", Message: "Fix it\n\nBead: t-1"}}
	assert.Equal(t, []api.Work{{Take: &want}, {Land: &api.LandWork{LandRequested: want, Session: s.Spec}}}, change.Tasks)
}

func TestALandingEndsOnce(t *testing.T) {
	started, succeeded, failed := api.LandStarted{ID: "l"}, api.LandSucceeded{ID: "l", Into: "main"}, api.LandFailed{ID: "l", Reason: api.LandChanged}
	dispatched := landing
	dispatched.Dispatched = true
	checkRules(t, []ruleCase{
		{"each round says that it has started", landing, observe(started, started), "land.started"},
		{"a success is resent", landing, observe(succeeded, succeeded), "land.succeeded"},
		{"both tasks report a failure", landing, observe(failed, failed), "land.failed escalation.opened"},
		{"another landing's report", landing, observe(api.LandSucceeded{ID: "older"}), ""},
		{"a dispatched session stops", dispatched, observe(succeeded), "land.succeeded " + api.StopRequested{}.EventType() + " -> stop"},
		{"but not for another branch", dispatched, observe(api.LandSucceeded{ID: "l", Into: "release"}), "land.succeeded"},
		{"it holds up a removal", after(landing, exited), remove, "refused: already_landing"},
	})
}

func TestFailuresAreCountedUntilALandingSucceeds(t *testing.T) {
	twice := after(landing, api.LandFailed{}, api.LandRequested{}, api.LandFailed{}, api.LandRequested{})
	assert.Equal(t, 2, twice.Landing.Failures)
	assert.Zero(t, after(twice, api.LandSucceeded{}).Landing.Failures)
}

func TestOnlyWhatAnAgentCanFixIsOfferedToIt(t *testing.T) {
	feedback := func(s Session, reason api.LandFailure) string {
		change, err := observe(api.LandFailed{ID: "l", Reason: reason, Output: "why", Paths: []string{"a.go"}})(s)
		require.NoError(t, err)
		alert, ok := change.Events[1].(api.EscalationOpened)
		require.True(t, ok)
		assert.Equal(t, "why\na.go", alert.Detail)
		return alert.Feedback
	}
	shell := landing
	shell.Agent = api.DefaultAgent

	for _, reason := range []api.LandFailure{api.LandConflict, api.LandCheck} {
		assert.Contains(t, feedback(landing, reason), "why\na.go")
		assert.Empty(t, feedback(shell, reason))
	}
	for _, reason := range []api.LandFailure{api.LandDirtyBase, api.LandChanged, api.LandSecrets, api.LandEmpty, api.LandError} {
		assert.Empty(t, feedback(landing, reason), reason)
	}
}
