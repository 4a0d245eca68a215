package beads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestDispatchTakesTheBranchThatIsCheckedOutWhenItIsTurnedOn(t *testing.T) {
	r := harness.StartBacklog(t)
	r.Dispatch("on", "--land")
	r.Dispatch("off")
	r.Git(r.Repo, "switch", "--create", "develop")
	r.Beads.Add(harness.BotBead("t-1", 1, "finish one"))

	assert.Regexp(t, `base +develop\n`, r.Dispatch("on"))
	r.AwaitLanded("t-1")
	assert.Equal(t, "one", r.Git(r.Repo, "show", "develop:one.txt"))
	assert.Empty(t, r.LandedBeads(), "main is untouched")

	r.Git(r.Repo, "switch", "main")
	assert.Regexp(t, `base +develop\n`, r.Dispatch("--max", "2"), "the base is fixed while dispatch is on")
}

func TestDispatchKeepsABaseThatWasNamed(t *testing.T) {
	r := harness.StartBacklog(t)
	r.Dispatch("on", "--base", "main")
	r.Dispatch("off")
	r.Git(r.Repo, "switch", "--create", "develop")

	assert.Regexp(t, `base +main\n`, r.Dispatch("on"))
	assert.Regexp(t, `base +develop\n`, r.Dispatch("--base", ""))
}

func TestABeadIsDoneOnlyOnceItsWorkIsOnTheSessionsBase(t *testing.T) {
	r := harness.StartBacklog(t,
		harness.BotBead("t-base", 1, "finish base"),
		harness.BotBead("t-next", 0, "cp base.txt seen.txt; finish next", "t-base"))
	r.Git(r.Repo, "branch", "release")
	r.Dispatch("on")
	blocker := r.AwaitFinished("t-base")

	r.MustRun("land", blocker.ID, "--into", "release")

	assert.Empty(t, blocker.Events("stop.requested"))
	backlog := harness.BacklogOf(t, r.Andon)
	assert.Equal(t, api.StageReview, backlog["t-base"].Stage)
	assert.Equal(t, api.StageBlocked, backlog["t-next"].Stage)

	r.Dispatch("--land")
	assert.Equal(t, "base\n", r.ReadFile(r.AwaitFinished("t-next").Path("seen.txt")))
	assert.Contains(t, r.Beads.Await("t-base", api.BeadClosed).CloseReason, "Landed on main")
	r.AwaitLanded("t-base")
}
