package landing

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestLandingAnEntrantPicksIt(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-1"}, harness.Bead{ID: "t-2", BlockedBy: []string{"t-1"}})
	race, entrants := harness.StartRace(t, a, api.NewRace{Bead: "t-1", Entrants: []api.NewSession{
		harness.Script("echo one >one"), harness.Script("echo two >two; andon report done; exec cat"),
	}})
	winner := entrants[0]
	loser := entrants[1]
	harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished)

	a.MustRun("land", winner.ID)

	assert.Equal(t, winner.ID, harness.Must(a.Client.Race(a.Context(), race.ID))(t).Winner)
	assert.Equal(t, api.Stopped, loser.AwaitStatus(api.Ended).EndReason)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Land(a.Context(), loser.ID, api.NewLanding{})), http.StatusConflict, "already_picked")
	assert.NoFileExists(t, a.Path("repo/two"))
	a.Await("the bead's dependent to be ready", func() bool { return harness.BacklogOf(t, a)["t-2"].Ready })

	t.Log("the hints lead to landing more of the winner's work, and a fork of the loser")
	a.WriteFile(winner.Path("more"), "more\n")
	assert.Contains(t, a.Run("race", "pick", race.ID, winner.ID).Stderr, "`andon land "+winner.ID+"`")
	a.MustRun("land", winner.ID)
	assert.FileExists(t, a.Path("repo/more"))
	assert.Contains(t, a.Run("land", loser.ID).Stderr, "fork session "+loser.ID)
	fork := a.Session(harness.Must(a.Client.Fork(a.Context(), loser.ID, api.NewFork{}))(t).ID)
	fork.Await("finish", func(s api.Session) bool { return s.Finished })
	a.MustRun("land", fork.ID)
	assert.FileExists(t, a.Path("repo/two"))
}

func TestAFailedPickThatIsSentBackIsCheckedAndRankedAgain(t *testing.T) {
	r := harness.StartBacklog(t)
	r.WriteFile(r.Path("bot/fix"), "seq 9 >longer; andon report done")
	race, entrants := harness.StartRace(t, r.Andon, api.NewRace{Entrants: []api.NewSession{
		{Agent: "bot", Prompt: "A task.\nRUN echo 1 >broken; andon report done\n"},
		{Agent: "bot", Prompt: "A task.\nRUN finish good\n"},
	}})
	picked := entrants[0]
	harness.AwaitEntries(t, r.Andon, race.ID, api.EntryFinished, api.EntryFinished)
	assert.Equal(t, 1, r.Run("race", "pick", race.ID, picked.ID).Code)

	r.MustRun("approve", picked.ID)
	picked.AwaitEvents("work.finished", 2)

	race = harness.AwaitEntries(t, r.Andon, race.ID, api.EntryFinished, api.EntryFinished)
	assert.Equal(t, new(false), race.Entries[0].CheckPassed)
	assert.Equal(t, api.Changes{Files: 2, Additions: 10}, race.Entries[0].Changes)
	assert.Equal(t, []int{2, 1}, harness.RanksOf(race))
	assert.Empty(t, race.Winner)
	assert.Regexp(t, `1 +\w+ +bot B .* passed the check\n2 +\w+ +bot A .* failed the check`, r.MustRun("race", "show", race.ID))
}

func TestAnEntrantThatCrashedNeverOutranksOneThatFinished(t *testing.T) {
	a := harness.Start(t)
	race, _ := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{
		harness.Script("echo half >fix; exit 3"), harness.Script("echo half >fix; kill -9 $$"), harness.Script("seq 9 >fix"),
	}})
	a.Await("the race to be done", func() bool {
		race = harness.Must(a.Client.Race(a.Context(), race.ID))(t)
		return race.State == api.RaceDone
	})
	assert.Equal(t, 1, harness.RanksOf(race)[2])
	assert.Equal(t, api.EntryFailed, race.Entries[0].State)
	assert.Contains(t, race.Entries[0].Error, "exited with 3")
}

func TestAnEntrantThatIsEditedAfterItsCheckIsCheckedAgain(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `check = '! test -e broken'`)
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{harness.Script("echo 1 >fix"), harness.Script("seq 9 >fix")}})
	assert.Equal(t, []int{1, 2}, harness.RanksOf(harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished)))

	a.WriteFile(entrants[0].Path("broken"), "")
	harness.Must(a.Client.Checkpoint(a.Context(), entrants[0].ID))(t)

	assert.Equal(t, []int{2, 1}, harness.RanksOf(harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished)))
}

func TestARaceInAMistypedRepoLeavesNoSessions(t *testing.T) {
	a := harness.Start(t)
	for _, repo := range []string{a.Path("rpeo"), t.TempDir()} {
		_, err := a.Client.CreateRace(a.Context(), api.NewRace{Repo: repo, Entrants: []api.NewSession{harness.Script("true"), harness.Script("true")}})
		require.ErrorContains(t, err, repo)
	}
	assert.Empty(t, harness.Must(a.Client.Sessions(a.Context()))(t))
}

func TestPickingAnotherEntrantWithdrawsTheAlertOfAFailedPick(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `check = '! test -e broken'`)
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{harness.Script("echo 1 >broken"), harness.Script("echo 1 >fix")}})
	harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished)
	assert.Equal(t, 1, a.Run("race", "pick", race.ID, entrants[0].ID).Code)
	require.NotEmpty(t, entrants[0].Get().Waiting)

	a.MustRun("race", "pick", race.ID, entrants[1].ID)

	assert.Empty(t, entrants[0].Get().Waiting)
}
