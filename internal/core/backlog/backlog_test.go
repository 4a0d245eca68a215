package backlog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

var (
	claimed  = api.BeadAssigned{Assignment: api.Assignment{ID: "a"}}
	working  = api.StatusChanged{Status: api.Working}
	edited   = api.WorktreeChanged{Changes: api.Changes{Files: 1}}
	finished = api.WorkFinished{}
	landing  = api.LandRequested{ID: "l"}
	landed   = api.LandSucceeded{}
	exited   = api.SessionEnded{Reason: api.Exited}
	stopped  = api.SessionEnded{Reason: api.Stopped}
	failed   = api.SessionEnded{Reason: api.Failed}
	alerted  = api.EscalationOpened{Request: api.Request{ID: "e", Kind: api.Alert}}
)

// onA returns a dispatched session for the bead "a", after these events.
func onA(id string, events ...api.Payload) (s session.Session) {
	for _, payload := range append([]api.Payload{api.SessionCreated{Bead: "a", Dispatched: true}}, events...) {
		s, _ = s.Apply(api.Event{SessionID: id, Payload: payload})
	}
	return s
}

func by(sessions ...session.Session) Work { return Work{Sessions: sessions} }

func outline(beads []api.Bead) string {
	var words []string
	for _, bead := range beads {
		words = append(words, bead.ID+":"+string(bead.Stage))
	}
	return strings.Join(words, " ")
}

func TestADependentWaitsUntilItsBlockersCodeHasLanded(t *testing.T) {
	const open, taken, closed = "open", "in_progress", api.BeadClosed
	for _, c := range []struct {
		name, status string
		work         Work
		want         string
	}{
		{"untouched", open, by(), "a:ready b:blocked"},
		{"someone else's", taken, by(), "a:other b:blocked"},
		{"queued, and not yet claimed", open, by(onA("1")), "a:running b:blocked"},
		{"finished", taken, by(onA("1", claimed, working, edited, finished)), "a:review b:blocked"},
		{"released with work left", open, by(onA("1", claimed, edited, stopped)), "a:review b:blocked"},
		{"released with none", open, by(onA("1", claimed, stopped)), "a:ready b:blocked"},
		{"closed by hand", closed, by(), "b:ready"},
		{"closed by an agent still at work", closed, by(onA("1", claimed, working)), "a:running b:blocked"},
		{"closed, not merged", closed, by(onA("1", claimed, edited, exited)), "a:unmerged b:blocked"},
		{"closed, and its session removed", closed, Work{UnmergedBeads: map[string]bool{"a": true}}, "a:unmerged b:blocked"},
		{"closed, and refused to a later session", closed, by(onA("1", claimed, edited, exited), onA("2", failed)), "a:unmerged b:blocked"},
		{"closed by a later session with no work", closed, by(onA("1", claimed, edited, stopped), onA("2", claimed, exited)), "a:unmerged b:blocked"},
		{"landed", closed, by(onA("1", claimed, edited, landing, landed, stopped)), "b:ready"},
		{"landed at the second try", closed, by(onA("1", claimed, edited, stopped), onA("2", claimed, edited, landing, landed)), "b:ready"},
	} {
		listed := []api.Bead{
			{ID: "a", Status: c.status, Ready: c.status == open},
			{ID: "b", Status: open, Ready: c.status == closed, BlockedBy: []string{"a", "missing"}},
		}
		assert.Equal(t, c.want, outline(AssignStages(listed, c.work)), c.name)
		assert.Equal(t, []string{"a", "missing"}, listed[1].BlockedBy, "the worker's list is shared")
	}
}

func TestReadyBeadsComeFirstAndThenByPriority(t *testing.T) {
	staged := AssignStages([]api.Bead{{ID: "a"}, {ID: "b", Priority: 3, Ready: true}, {ID: "c", Priority: 1, Ready: true}, {ID: "d", Priority: 1, Ready: true}}, Work{})
	assert.Equal(t, "c:ready d:ready b:ready a:other", outline(staged))
}

func TestAPlanKeepsToItsLimitAndFiltersAndNeverLoops(t *testing.T) {
	listed := []api.Bead{
		{ID: "epic", Type: "epic", Ready: true},
		{ID: "a", Ready: true},
		{ID: "b", Ready: true, Labels: []string{"ui", "risky"}},
		{ID: "c", Ready: true, Labels: []string{"ui"}},
	}
	two := api.Dispatch{Max: 2}
	for _, c := range []struct {
		name     string
		dispatch api.Dispatch
		work     Work
		want     string
	}{
		{"nothing under way", two, by(), "a:ready b:ready"},
		{"labels", api.Dispatch{Max: 9, Labels: []string{"ui"}, ExcludeLabels: []string{"risky"}}, by(), "c:ready"},
		{"work in review counts", two, by(onA("1", claimed, edited, exited)), "b:ready"},
		{"a failure counts until it is seen to", two, by(onA("1", failed, alerted)), "b:ready"},
		{"and is not tried again", two, by(onA("1", failed)), "b:ready c:ready"},
		{"landed work does not count", two, by(onA("1", claimed, edited, landing, landed)), "b:ready c:ready"},
		{"a branch that was left is not done over", two, Work{UnmergedBeads: map[string]bool{"a": true}}, "b:ready c:ready"},
	} {
		assert.Equal(t, c.want, outline(Plan(c.dispatch, AssignStages(listed, c.work), c.work).Next), c.name)
	}
}

func TestFinishedWorkBlocksDependentsBeforeItHasBeenCounted(t *testing.T) {
	assert.True(t, HasUnlandedWork(onA("1", working, finished)))
	assert.False(t, HasUnlandedWork(onA("1", working, finished, exited)))
}
