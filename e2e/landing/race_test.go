package landing

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestARaceRanksItsEntrantsThroughAKillAndLandsTheOneThatIsPicked(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `check = 'echo $ANDON_SESSION >>"$HOME/../checks"; touch litter; until [ -e "$HOME/../gate" ]; do sleep 0.05; done; ! grep broken *'`)
	a.WriteFile(a.Path("checks"), "")
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{
		harness.Script("echo broken >fix"),
		harness.Script("seq 9 >fix"),
		harness.Script("seq 3 >fix; andon report done; exec cat"),
		harness.Script("true"),
		harness.Script("echo half >fix; echo quiet; exec cat"),
		{Command: []string{"no-such-program"}},
	}})
	broken := entrants[0]
	small := entrants[2]
	idle := entrants[3]
	hung := entrants[4]
	a.Await("four checks", func() bool { return strings.Count(a.ReadFile(a.Path("checks")), "\n") == 4 })
	a.Kill()
	a.Restart()
	a.WriteFile(a.Path("gate"), "")
	hung.AwaitStatus(api.Idle)

	const done = api.EntryFinished
	race = harness.AwaitEntries(t, a, race.ID, done, done, done, done, api.EntryRunning, api.EntryFailed)
	assert.Equal(t, api.RaceRunning, race.State, "a guessed status does not finish an entrant")
	assert.Equal(t, []int{3, 2, 1, 4, 0, 5}, harness.RanksOf(race))
	assert.Equal(t, new(false), race.Entries[0].CheckPassed)
	assert.Contains(t, race.Entries[0].CheckOutput, "fix:broken")
	assert.Equal(t, api.Changes{Files: 1, Additions: 3}, race.Entries[2].Changes)
	assert.Contains(t, race.Entries[5].Error, "no-such-program")
	assert.Equal(t, 4, strings.Count(a.ReadFile(a.Path("checks")), "\n"), "each check ran once")
	assert.Empty(t, harness.Must(filepath.Glob(a.Path("data/worktrees/*/*-race")))(t))

	harness.AssertRefused(t, harness.ErrorOf(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: idle.ID})), http.StatusConflict, "nothing_changed")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: "other"})), http.StatusNotFound, "unknown_entrant")
	assert.Contains(t, a.MustRun("race", "pick", race.ID, small.ID), "landed on main")
	assert.Equal(t, "1\n2\n3\n", a.ReadFile(a.Path("repo/fix")))
	assert.NoFileExists(t, a.Path("repo/litter"))
	assert.Equal(t, api.Stopped, hung.AwaitStatus(api.Ended).EndReason)
	assert.Equal(t, "half\n", a.ReadFile(hung.Path("fix")))
	assert.Equal(t, "broken\n", a.ReadFile(broken.Path("fix")))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: broken.ID})), http.StatusConflict, "already_picked")

	harness.Must(a.Client.Remove(a.Context(), idle.ID, api.RemoveOptions{}))(t)
	race = harness.Must(a.Client.Race(a.Context(), race.ID))(t)
	assert.Equal(t, api.RaceDone, race.State)
	assert.Equal(t, small.ID, race.Winner)
	assert.True(t, race.Entries[3].Removed)
}

func TestALateEntrantStartsFromTheRacesCommitAndIsNotAwaitedForEver(t *testing.T) {
	a := harness.Start(t)
	first := a.Git(a.Repo, "rev-parse", "main")
	late := a.Path("late")
	race, entrants := harness.StartRace(t, a, api.NewRace{TimeLimitSeconds: 1, Entrants: []api.NewSession{harness.Script("true"), {Command: []string{late}}}})
	race = harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFailed)
	assert.Equal(t, []int{0, 0}, harness.RanksOf(race), "one that changed nothing never wins")

	a.WriteFile(a.Path("repo/moved"), "on\n")
	a.Commit(a.Repo, "Move on")
	harness.WriteScript(t, a, "late", "exec cat")
	harness.Must(a.Client.Resume(a.Context(), entrants[1].ID))(t)
	worktree := entrants[1].AwaitRunning().Worktree
	assert.Equal(t, first, a.Git(worktree.Path, "rev-parse", "HEAD"))
	assert.Equal(t, "main", worktree.Base)
	assert.Equal(t, api.RaceDone, harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryStalled).State)

	for _, entrants := range [][]api.NewSession{{harness.Script("true")}, {harness.Script("true"), harness.InPlace(harness.Script("true"))}, {harness.Script("true"), {Agent: "pi"}}} {
		harness.AssertRefused(t, harness.ErrorOf(a.Client.CreateRace(a.Context(), api.NewRace{Entrants: entrants})), http.StatusUnprocessableEntity, "bad_race")
	}
	harness.AssertRefused(t, harness.ErrorOf(a.Client.CreateRace(a.Context(), api.NewRace{Entrants: []api.NewSession{harness.Script("true"), {Command: []string{""}}}})),
		http.StatusUnprocessableEntity, "bad_command")
	assert.Len(t, harness.Must(a.Client.Sessions(a.Context()))(t), 2, "a race that is refused makes no session")
	assert.Len(t, harness.Must(a.Client.Races(a.Context()))(t), 1)
}

func TestEntrantsShareABeadsClaimUntilTheWinnerLands(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-1", Title: "Raced"}, harness.Bead{ID: "t-2", Title: "Next", BlockedBy: []string{"t-1"}}, harness.Bead{ID: "t-3", Title: "Given up"})
	race, entrants := harness.StartRace(t, a, api.NewRace{Bead: "t-1", Entrants: []api.NewSession{
		harness.Script("echo good >fix"), harness.Script("seq 9 >fix"), harness.Script("exec cat"),
	}})
	quitter := entrants[2]
	quitter.AwaitRunning()
	race = harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished, api.EntryRunning)
	assert.Equal(t, "Raced", race.Title)
	assert.Nil(t, race.Entries[0].CheckPassed, "the repo has no check")
	quitter.Stop()
	harness.Must(a.Client.Remove(a.Context(), quitter.ID, api.RemoveOptions{}))(t)
	assert.Equal(t, "andon-"+race.ID, a.Beads.Get("t-1").Assignee)
	assert.Equal(t, api.StageReview, harness.BacklogOf(t, a)["t-1"].Stage)

	a.MustRun("race", "pick", race.ID, entrants[0].ID)
	a.Beads.Await("t-1", api.BeadClosed)
	a.Await("its dependent to be ready, though a loser has work", func() bool { return harness.BacklogOf(t, a)["t-2"].Ready })

	_, entrants = harness.StartRace(t, a, api.NewRace{Bead: "t-3", Entrants: []api.NewSession{harness.Script("exec cat"), harness.Script("exec cat")}})
	for _, s := range entrants {
		s.AwaitRunning()
	}
	for _, s := range entrants {
		s.Stop()
	}
	assert.Empty(t, a.Beads.Await("t-3", "open").Assignee)
}

func TestAndonRaceWaitsForPiAndAnotherAgentAndPrintsTheRanking(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Config, `agents.other.command = ["sh", "-c", "andon report idle; read -r task; andon report working; echo $task >wrong; andon report done; exec cat"]`+
		"\n[[repos]]\npath = '"+a.Repo+"'\ncheck = 'test -e fix'\n")
	a.Model.Script(chat.PiWrite("fix", "1\n2\n"), model.Say("done"))

	race := harness.Decode[api.Race](t, a.MustRun("race", "--json", "--agent", "other", "--agent", "pi:"+model.PiOther, "fix it"))
	require.Equal(t, []int{2, 1}, harness.RanksOf(race))
	assert.Equal(t, "fix it", a.Model.LastRequest().Last(model.User))
	assert.InDelta(t, 2*model.PiReplyUSD, race.Entries[1].Usage.Cost(), 1e-9)
	assert.Regexp(t, `1 +\w+ +pi scripted/other +1 file \+2 -0 .* passed the check\n2 .* failed the check`, a.MustRun("race", "show", race.ID))
}

func TestARaceSpansRemoteWorkersAndAForkStartsWhereItsCheckpointIs(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	a.StartWorker("one", "--label", "name=one")
	two := a.StartWorker("two", "--label", "name=two")
	on := func(name string) api.NewSession {
		request := harness.Script("echo " + name + " >>fix")
		request.Labels = map[string]string{"name": name}
		return request
	}
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{on("one"), on("two"), on("absent")}})
	race = harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished, api.EntryRunning)
	assert.Equal(t, []int{1, 2, 0}, harness.RanksOf(race))

	s := entrants[1]
	two.Kill()
	two.Restart()
	fork := a.Session(harness.Must(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Labels: map[string]string{}, Title: "Again"}}))(t).ID)
	assert.Equal(t, two.ID, fork.AwaitStatus(api.Ended).Worker)
	assert.Equal(t, "two\ntwo\n", a.ReadFile(fork.Path("fix")))
	harness.Must(a.Client.Rewind(a.Context(), fork.ID, "1"))(t)
	assert.Equal(t, harness.FilesOf(t, s), harness.FilesOf(t, fork))
}
