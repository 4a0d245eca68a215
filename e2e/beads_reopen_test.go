package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func (bd withBD) reopenedBeadCanStartAgain(t *testing.T) {
	a := harness.Start(t, bd())
	a.AddBeads(harness.Bead{ID: "t-1"}, harness.Bead{ID: "t-theirs", Assignee: "andon-reviewer"})
	first := finishBead(a, "t-1")
	landBead(t, a, first)
	a.AwaitBead("t-1", api.BeadClosed)
	got(a.Client.Remove(a.Context(), first.ID, api.RemoveOptions{}))(t)

	a.BD("reopen", "t-1")

	backlog := backlogOf(t, a)
	assert.Equal(t, api.StageReady, backlog["t-1"].Stage)
	assert.Equal(t, api.StageOther, backlog["t-theirs"].Stage, "a name that only looks like ours keeps its bead")
	second := shellOnBead(a, "t-1")
	assert.Equal(t, "andon-"+second.ID, a.Bead("t-1").Assignee)
}

func TestDispatchStartsALandedBeadAgainEachTimeItIsReopened(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, `finish "$ANDON_SESSION"`))
	r.dispatch("on", "--land")
	for round := 1; round <= 3; round++ {
		r.Await("another landing", func() bool { return len(r.landedBeads()) == round })
		r.AwaitBead("t-1", api.BeadClosed)
		if round < 3 {
			r.BD("reopen", "t-1")
		}
	}
	assert.Equal(t, []string{"t-1", "t-1", "t-1"}, r.started())
}

func TestABeadThatIsClosedWithNoChangeLetsItsDependentsStart(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		flags  []string
	}{
		"the agent stays":          {"bd close t-none; andon report done", nil},
		"the agent stays, to land": {"bd close t-none; andon report done", []string{"--land"}},
		"the agent exits":          {"bd close t-none; exit", []string{"--land"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := startBacklog(t, botBead("t-none", 1, c.script), botBead("t-next", 0, "finish next", "t-none"))
			r.dispatch(append(c.flags, "on", "--max", "1")...)

			r.awaitFinished("t-next")
			r.await("t-none", "end with no alert", func(s api.Session) bool { return s.Status == api.Ended && len(s.Waiting) == 0 })
		})
	}
}

func TestClosingABeadWithNothingToLandEndsADrain(t *testing.T) {
	r := startBacklog(t, botBead("t-none", 1, "andon report done"))
	r.dispatch("on", "--land")
	r.awaitAlert("t-none", "Nothing to land")
	assert.Contains(t, r.dispatch("drain"), "draining")

	r.BD("close", "t-none", "--force")

	r.await("t-none", "end with no alert", func(s api.Session) bool { return s.Status == api.Ended && len(s.Waiting) == 0 })
	assert.Regexp(t, `dispatch +off\n`, r.MustRun("dispatch"))
}
