package e2e_test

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
)

func startRace(t *testing.T, a *harness.Andon, request api.NewRace) (race api.Race, entrants []*harness.Session) {
	t.Helper()
	race = got(a.Client.CreateRace(a.Context(), request))(t)
	for _, entry := range race.Entries {
		entrants = append(entrants, a.Session(entry.SessionID))
	}
	return race, entrants
}

func awaitEntries(t *testing.T, a *harness.Andon, id string, want ...api.EntryState) (race api.Race) {
	t.Helper()
	a.Await("the entrants to be "+string(want[0])+" and so on", func() bool {
		race = got(a.Client.Race(a.Context(), id))(t)
		for i, entry := range race.Entries {
			if entry.State != want[i] {
				return false
			}
		}
		return true
	})
	return race
}

func ranksOf(race api.Race) (ranks []int) {
	for _, entry := range race.Entries {
		ranks = append(ranks, 0)
		if entry.Rank != nil {
			ranks[len(ranks)-1] = *entry.Rank
		}
	}
	return ranks
}

func TestARaceRanksItsEntrantsThroughAKillAndLandsTheOneThatIsPicked(t *testing.T) {
	a := harness.Start(t)
	configureRepo(a, `check = 'echo $ANDON_SESSION >>"$HOME/../checks"; touch litter; until [ -e "$HOME/../gate" ]; do sleep 0.05; done; ! grep broken *'`)
	a.WriteFile(a.Path("checks"), "")
	race, entrants := startRace(t, a, api.NewRace{Entrants: []api.NewSession{
		scripted("echo broken >fix"),
		scripted("seq 9 >fix"),
		scripted("seq 3 >fix; andon report done; exec cat"),
		scripted("true"),
		scripted("echo half >fix; echo quiet; exec cat"),
		{Command: []string{"no-such-program"}},
	}})
	broken, small, idle, hung := entrants[0], entrants[2], entrants[3], entrants[4]
	a.Await("four checks", func() bool { return strings.Count(a.ReadFile(a.Path("checks")), "\n") == 4 })
	a.Kill()
	a.Restart()
	a.WriteFile(a.Path("gate"), "")
	hung.AwaitStatus(api.Idle)

	const done = api.EntryFinished
	race = awaitEntries(t, a, race.ID, done, done, done, done, api.EntryRunning, api.EntryFailed)
	assert.Equal(t, api.RaceRunning, race.State, "a guessed status finishes nobody")
	assert.Equal(t, []int{3, 2, 1, 4, 0, 5}, ranksOf(race))
	assert.Equal(t, new(false), race.Entries[0].CheckPassed)
	assert.Contains(t, race.Entries[0].CheckOutput, "fix:broken")
	assert.Equal(t, api.Changes{Files: 1, Additions: 3}, race.Entries[2].Changes)
	assert.Contains(t, race.Entries[5].Error, "no-such-program")
	assert.Equal(t, 4, strings.Count(a.ReadFile(a.Path("checks")), "\n"), "each check ran once")
	assert.Empty(t, got(filepath.Glob(a.Path("data/worktrees/*/*-race")))(t))

	assertRefused(t, failure(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: idle.ID})), http.StatusConflict, "nothing_changed")
	assertRefused(t, failure(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: "other"})), http.StatusNotFound, "unknown_entrant")
	assert.Contains(t, a.MustRun("race", "pick", race.ID, small.ID), "landed on main")
	assert.Equal(t, "1\n2\n3\n", a.ReadFile(a.Path("repo/fix")))
	assert.NoFileExists(t, a.Path("repo/litter"))
	assert.Equal(t, api.Stopped, hung.AwaitStatus(api.Ended).EndReason)
	assert.Equal(t, "half\n", a.ReadFile(hung.Path("fix")))
	assert.Equal(t, "broken\n", a.ReadFile(broken.Path("fix")))
	assertRefused(t, failure(a.Client.Pick(a.Context(), race.ID, api.Pick{SessionID: broken.ID})), http.StatusConflict, "already_picked")

	got(a.Client.Remove(a.Context(), idle.ID, api.RemoveOptions{}))(t)
	race = got(a.Client.Race(a.Context(), race.ID))(t)
	assert.Equal(t, api.RaceDone, race.State)
	assert.Equal(t, small.ID, race.Winner)
	assert.True(t, race.Entries[3].Removed)
}

func TestALateEntrantStartsFromTheRacesCommitAndIsNotAwaitedForEver(t *testing.T) {
	a := harness.Start(t)
	first := a.Git(a.Repo, "rev-parse", "main")
	late := a.Path("late")
	race, entrants := startRace(t, a, api.NewRace{TimeLimitSeconds: 1, Entrants: []api.NewSession{scripted("true"), {Command: []string{late}}}})
	race = awaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFailed)
	assert.Equal(t, []int{0, 0}, ranksOf(race), "one that changed nothing never wins")

	a.WriteFile(a.Path("repo/moved"), "on\n")
	a.Commit(a.Repo, "Move on")
	writeScript(t, a, "late", "exec cat")
	got(a.Client.Resume(a.Context(), entrants[1].ID))(t)
	worktree := entrants[1].AwaitRunning().Worktree
	assert.Equal(t, first, a.Git(worktree.Path, "rev-parse", "HEAD"))
	assert.Equal(t, "main", worktree.Base)
	assert.Equal(t, api.RaceDone, awaitEntries(t, a, race.ID, api.EntryFinished, api.EntryStalled).State)

	for _, entrants := range [][]api.NewSession{{scripted("true")}, {scripted("true"), inPlace(scripted("true"))}, {scripted("true"), {Agent: "pi"}}} {
		assertRefused(t, failure(a.Client.CreateRace(a.Context(), api.NewRace{Entrants: entrants})), http.StatusUnprocessableEntity, "bad_race")
	}
	assertRefused(t, failure(a.Client.CreateRace(a.Context(), api.NewRace{Entrants: []api.NewSession{scripted("true"), {Command: []string{""}}}})),
		http.StatusUnprocessableEntity, "bad_command")
	assert.Len(t, got(a.Client.Sessions(a.Context()))(t), 2, "a race that is refused makes no session")
	assert.Len(t, got(a.Client.Races(a.Context()))(t), 1)
}

func TestEntrantsShareABeadsClaimUntilTheWinnerLands(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.AddBeads(harness.Bead{ID: "t-1", Title: "Raced"}, harness.Bead{ID: "t-2", Title: "Next", BlockedBy: []string{"t-1"}}, harness.Bead{ID: "t-3", Title: "Given up"})
	race, entrants := startRace(t, a, api.NewRace{Bead: "t-1", Entrants: []api.NewSession{
		scripted("echo good >fix"), scripted("seq 9 >fix"), scripted("exec cat"),
	}})
	quitter := entrants[2]
	quitter.AwaitRunning()
	race = awaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished, api.EntryRunning)
	assert.Equal(t, "Raced", race.Title)
	assert.Nil(t, race.Entries[0].CheckPassed, "the repo has no check")
	quitter.Stop()
	got(a.Client.Remove(a.Context(), quitter.ID, api.RemoveOptions{}))(t)
	assert.Equal(t, "andon-"+race.ID, a.Bead("t-1").Assignee)
	assert.Equal(t, api.StageReview, backlogOf(t, a)["t-1"].Stage)

	a.MustRun("race", "pick", race.ID, entrants[0].ID)
	a.AwaitBead("t-1", api.BeadClosed)
	a.Await("its dependent to be ready, though a loser has work", func() bool { return backlogOf(t, a)["t-2"].Ready })

	_, entrants = startRace(t, a, api.NewRace{Bead: "t-3", Entrants: []api.NewSession{scripted("exec cat"), scripted("exec cat")}})
	for _, s := range entrants {
		s.AwaitRunning()
	}
	for _, s := range entrants {
		s.Stop()
	}
	assert.Empty(t, a.AwaitBead("t-3", "open").Assignee)
}

func TestAndonRaceWaitsForPiAndAnotherAgentAndPrintsTheStandings(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Config, `agents.other.command = ["sh", "-c", "andon report idle; read -r task; andon report working; echo $task >wrong; andon report done; exec cat"]`+
		"\n[[repos]]\npath = '"+a.Repo+"'\ncheck = 'test -e fix'\n")
	a.Model.Script(piWrite("fix", "1\n2\n"), model.Say("done"))

	race := harness.Decode[api.Race](t, a.MustRun("race", "--json", "--agent", "other", "--agent", "pi:"+model.PiOther, "mend it"))
	require.Equal(t, []int{2, 1}, ranksOf(race))
	assert.Equal(t, "mend it", a.Model.LastRequest().Last(model.User))
	assert.InDelta(t, 2*model.PiReplyUSD, race.Entries[1].Usage.Cost(), 1e-9)
	assert.Regexp(t, `1 +\w+ +pi scripted/other +1 file \+2 -0 .* passed the check\n2 .* failed the check`, a.MustRun("race", "show", race.ID))
}

func TestARaceSpansRemoteWorkersAndAForkStartsWhereItsCheckpointIs(t *testing.T) {
	a := startCoreAlone(t)
	a.StartWorker("one", "--label", "name=one")
	two := a.StartWorker("two", "--label", "name=two")
	on := func(name string) api.NewSession {
		request := scripted("echo " + name + " >>fix")
		request.Labels = map[string]string{"name": name}
		return request
	}
	race, entrants := startRace(t, a, api.NewRace{Entrants: []api.NewSession{on("one"), on("two"), on("absent")}})
	race = awaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished, api.EntryRunning)
	assert.Equal(t, []int{1, 2, 0}, ranksOf(race))

	s := entrants[1]
	two.Kill()
	two.Restart()
	fork := a.Session(got(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Labels: map[string]string{}, Title: "Again"}}))(t).ID)
	assert.Equal(t, two.ID, fork.AwaitStatus(api.Ended).Worker)
	assert.Equal(t, "two\ntwo\n", a.ReadFile(fork.Path("fix")))
	got(a.Client.Rewind(a.Context(), fork.ID, "1"))(t)
	assert.Equal(t, filesOf(t, s), filesOf(t, fork))
}
