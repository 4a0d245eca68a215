package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestDispatchTakesTheBranchThatIsCheckedOutWhenItIsTurnedOn(t *testing.T) {
	r := startBacklog(t)
	r.dispatch("on", "--land")
	r.dispatch("off")
	r.Git(r.Repo, "switch", "--create", "develop")
	r.AddBeads(botBead("t-1", 1, "finish one"))

	assert.Regexp(t, `base +develop\n`, r.dispatch("on"))
	r.awaitLanded("t-1")
	assert.Equal(t, "one", r.Git(r.Repo, "show", "develop:one.txt"))
	assert.Empty(t, r.landedBeads(), "main is untouched")

	r.Git(r.Repo, "switch", "main")
	assert.Regexp(t, `base +develop\n`, r.dispatch("--max", "2"), "the base is fixed while dispatch is on")
}

func TestDispatchKeepsABaseThatWasNamed(t *testing.T) {
	r := startBacklog(t)
	r.dispatch("on", "--base", "main")
	r.dispatch("off")
	r.Git(r.Repo, "switch", "--create", "develop")

	assert.Regexp(t, `base +main\n`, r.dispatch("on"))
	assert.Regexp(t, `base +develop\n`, r.dispatch("--base", ""))
}

func TestABeadIsDoneOnlyOnceItsWorkIsOnTheSessionsBase(t *testing.T) {
	r := startBacklog(t,
		botBead("t-base", 1, "finish base"),
		botBead("t-next", 0, "cp base.txt seen.txt; finish next", "t-base"))
	r.Git(r.Repo, "branch", "release")
	r.dispatch("on")
	blocker := r.awaitFinished("t-base")

	r.MustRun("land", blocker.ID, "--into", "release")

	assert.Empty(t, blocker.Events("stop.requested"))
	backlog := backlogOf(t, r.Andon)
	assert.Equal(t, api.StageReview, backlog["t-base"].Stage)
	assert.Equal(t, api.StageBlocked, backlog["t-next"].Stage)

	r.dispatch("--land")
	assert.Equal(t, "base\n", r.ReadFile(r.awaitFinished("t-next").Path("seen.txt")))
	assert.Contains(t, r.AwaitBead("t-base", api.BeadClosed).CloseReason, "Landed on main")
	r.awaitLanded("t-base")
}
