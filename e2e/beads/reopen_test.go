package beads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func (bd bdOption) reopenedBeadCanStartAgain(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-1"}, harness.Bead{ID: "t-theirs", Assignee: "andon-reviewer"})
	first := harness.FinishBead(a, "t-1")
	landBead(t, a, first)
	a.Beads.Await("t-1", api.BeadClosed)
	harness.Must(a.Client.Remove(a.Context(), first.ID, api.RemoveOptions{}))(t)

	a.Beads.Run("reopen", "t-1")

	backlog := harness.BacklogOf(t, a)
	assert.Equal(t, api.StageReady, backlog["t-1"].Stage)
	assert.Equal(t, api.StageOther, backlog["t-theirs"].Stage, "an assignee whose name only looks like Andon's keeps the bead")
	second := harness.ShellOnBead(a, "t-1")
	assert.Equal(t, "andon-"+second.ID, a.Beads.Get("t-1").Assignee)
}

func TestDispatchStartsALandedBeadAgainEachTimeItIsReopened(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, `finish "$ANDON_SESSION"`))
	r.Dispatch("on", "--land")
	for round := 1; round <= 3; round++ {
		r.Await("another landing", func() bool { return len(r.LandedBeads()) == round })
		r.Beads.Await("t-1", api.BeadClosed)
		if round < 3 {
			r.Beads.Run("reopen", "t-1")
		}
	}
	assert.Equal(t, []string{"t-1", "t-1", "t-1"}, r.StartedBeads())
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
			r := harness.StartBacklog(t, harness.BotBead("t-none", 1, c.script), harness.BotBead("t-next", 0, "finish next", "t-none"))
			r.Dispatch(append(c.flags, "on", "--max", "1")...)

			r.AwaitFinished("t-next")
			r.AwaitSession("t-none", "end with no alert", func(s api.Session) bool { return s.Status == api.Ended && len(s.Waiting) == 0 })
		})
	}
}

func TestClosingABeadWithNothingToLandEndsADrain(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-none", 1, "andon report done"))
	r.Dispatch("on", "--land")
	r.AwaitAlert("t-none", "Nothing to land")
	assert.Contains(t, r.Dispatch("drain"), "draining")

	r.Beads.Run("close", "t-none", "--force")

	r.AwaitSession("t-none", "end with no alert", func(s api.Session) bool { return s.Status == api.Ended && len(s.Waiting) == 0 })
	assert.Regexp(t, `dispatch +off\n`, r.MustRun("dispatch"))
}
