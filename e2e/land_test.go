package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// gatedCheck notes each run in the file "checks", beside the data folder, and waits there for "gate".
const gatedCheck = `check = 'echo $(ls) >> "$HOME/../checks"; until [ -e "$HOME/../gate" ]; do sleep 0.02; done'`

func queueLanding(t *testing.T, a *harness.Andon, s *harness.Session, request api.NewLanding) {
	t.Helper()
	got(a.Client.Land(a.Context(), s.ID, request))(t)
}

func awaitLandingEnd(a *harness.Andon, s *harness.Session) (landing api.Landing) {
	a.Await("the landing to end", func() bool {
		landing = *s.Now().Landing
		return !landing.UnderWay()
	})
	return landing
}

func requireLanded(t *testing.T, a *harness.Andon, s *harness.Session) api.Landing {
	t.Helper()
	landing := awaitLandingEnd(a, s)
	require.Equal(t, api.Landed, landing.State, "%+v", harness.Payloads[api.LandFailed](s))
	return landing
}

// failToLand asks for a landing that must fail for a reason, and leave the base alone.
func failToLand(t *testing.T, a *harness.Andon, s *harness.Session, request api.NewLanding, reason api.LandFailure) api.LandFailed {
	t.Helper()
	before := a.Git(a.Repo, "rev-parse", "main")
	queueLanding(t, a, s, request)
	require.Equal(t, api.LandRefused, awaitLandingEnd(a, s).State)
	failures := harness.Payloads[api.LandFailed](s)
	last := failures[len(failures)-1]
	require.Equal(t, reason, last.Reason, last.Output)
	assert.Equal(t, before, a.Git(a.Repo, "rev-parse", "main"))
	assertNoLandingLeftovers(t, a)
	return last
}

func assertNoLandingLeftovers(t *testing.T, a *harness.Andon) {
	t.Helper()
	assert.Empty(t, a.Git(a.Repo, "for-each-ref", "refs/andon/taken"))
	for _, pattern := range []string{"data/worktrees/*/*-check*", "repo/.git/worktrees/*-check*", "data/sessions/*-*", "data/run/*-*", "repo/.git/*.lock", "repo/.git/refs/heads/*.lock"} {
		assert.Empty(t, got(filepath.Glob(a.Path(pattern)))(t))
	}
}

func subjectsOnMain(a *harness.Andon) []string {
	return strings.Split(a.Git(a.Repo, "log", "--reverse", "--format=%s", "main"), "\n")
}

func TestWhatWasReviewedAndCheckedLandsAndTheSessionGoesOnFromIt(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("repo/.gitignore"), ".env\n")
	a.Commit(a.Repo, "Ignore")
	a.WriteFile(a.Path("repo/.env"), "copied\n")
	request := scripted("echo one > a.txt; git add a.txt; git commit -qm own; echo two > b.txt")
	request.Title, request.Env = "Add $(two) files", map[string]string{"FLAVOUR": "mint"}
	s := finished(t, a, request)
	a.WriteFile(a.Path("repo/theirs.txt"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	a.WriteFile(a.Path("repo/README.md"), "uncommitted\n")
	configureRepo(a, `copy = [".env"]
		setup = "echo built > built"
		check = '''echo $(cat .env built README.md *.txt) $FLAVOUR > "$HOME/seen"; echo spoilt > a.txt; git commit -qam spoilt; rm .git'''`)

	reviewed := got(a.Client.Diff(a.Context(), s.ID, ""))(t).Tree
	a.WriteFile(s.Path("late.txt"), "late\n")
	failToLand(t, a, s, api.NewLanding{Tree: reviewed}, api.LandChanged)
	require.NoError(t, os.Remove(s.Path("late.txt")))
	queueLanding(t, a, s, api.NewLanding{Tree: reviewed})
	landing := requireLanded(t, a, s)

	assert.Equal(t, "copied built hello one two theirs mint\n", a.ReadFile(a.Path("home/seen")))
	assert.Equal(t, landing.Commit+" Test own\n\na.txt\nb.txt", a.Git(a.Repo, "show", "--name-only", "--format=%H %an %s"))
	assert.Equal(t, "one\n", a.ReadFile(a.Path("repo/a.txt")))
	assert.Equal(t, " M README.md", a.Git(a.Repo, "status", "--short"))
	assert.Len(t, s.Events("land.started"), 1)
	assert.Zero(t, s.Now().Changes)
	assert.Empty(t, s.Now().Waiting, "the earlier failure's alert is withdrawn")
	assertNoLandingLeftovers(t, a)
	failToLand(t, a, s, api.NewLanding{}, api.LandEmpty)

	a.WriteFile(s.Path("b.txt"), "three\n")
	assert.Equal(t, api.Changes{Files: 1, Additions: 1, Deletions: 1}, got(a.Client.Diff(a.Context(), s.ID, ""))(t).Changes)
	a.WriteFile(a.Path("repo/b.txt"), "mine\n")
	assert.Equal(t, []string{"b.txt"}, failToLand(t, a, s, api.NewLanding{}, api.LandDirtyBase).Paths)
	assert.Equal(t, "mine\n", a.ReadFile(a.Path("repo/b.txt")))
	a.Git(a.Repo, "restore", "b.txt")
	queueLanding(t, a, s, api.NewLanding{Strategy: api.Rebase, Message: "Again"})
	requireLanded(t, a, s)

	assert.Equal(t, []string{"Start", "Ignore", "Theirs", "own", "Again"}, subjectsOnMain(a))
	assert.Equal(t, api.Removal{}, got(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{IfMerged: true}))(t))
	assert.Equal(t, "refs/heads/main", a.Git(a.Repo, "for-each-ref", "--format=%(refname)"))
}

func TestAQueueLandsInOrderWhatEachSessionHadWhenItAsked(t *testing.T) {
	a := harness.Start(t)
	configureRepo(a, gatedCheck)
	first, clashing, last := running(a, scripted("cat")), finished(t, a, scripted("echo other > a")), finished(t, a, scripted("echo > c"))
	a.WriteFile(first.Path("a"), "first\n")
	for i, s := range []*harness.Session{first, clashing, last} {
		queueLanding(t, a, s, api.NewLanding{Message: fmt.Sprint("Landing ", i+1), Unreviewed: true})
	}
	awaitLine(a, a.Path("checks"))
	a.Await("all the work to be taken", func() bool { return strings.Count(a.Git(a.Repo, "for-each-ref", "refs/andon/taken"), "\n") == 2 })

	a.WriteFile(last.Path("later"), "\n")
	assertRefused(t, failure(a.Client.Land(a.Context(), first.ID, api.NewLanding{})), http.StatusConflict, "already_landing")
	assertRefused(t, failure(a.Client.Remove(a.Context(), last.ID, api.RemoveOptions{Force: true})), http.StatusConflict, "already_landing")
	assert.Equal(t, api.LandChecking, first.Stop().Landing.State)
	assert.Equal(t, api.LandQueued, last.Now().Landing.State)
	a.WriteFile(a.Path("gate"), "")

	requireLanded(t, a, last)
	assert.Equal(t, []string{"Start", "Landing 1", "Landing 3"}, subjectsOnMain(a))
	assert.Equal(t, []string{"a"}, harness.Payloads[api.LandFailed](clashing)[0].Paths)
	assert.Equal(t, "README.md a\nREADME.md a c\n", a.ReadFile(a.Path("checks")))
	assert.Equal(t, 1, last.Now().Changes.Files)
	assertNoLandingLeftovers(t, a)
}

func TestABaseThatMovesDuringTheCheckIsCheckedAgainButNotForEver(t *testing.T) {
	a := harness.Start(t)
	s := finished(t, a, scripted("echo > work"))
	configureRepo(a, gatedCheck)
	queueLanding(t, a, s, api.NewLanding{Message: "Work"})
	awaitLine(a, a.Path("checks"))

	a.WriteFile(a.Path("repo/theirs"), "\n")
	a.Commit(a.Repo, "Theirs")
	a.WriteFile(a.Path("gate"), "")

	requireLanded(t, a, s)
	assert.Equal(t, []string{"Start", "Theirs", "Work"}, subjectsOnMain(a))
	assert.Equal(t, "README.md work\nREADME.md theirs work\n", a.ReadFile(a.Path("checks")))

	a.WriteFile(s.Path("more"), "\n")
	configureRepo(a, `check = 'git -C "$HOME/../repo" commit --allow-empty -m Moved'`)
	queueLanding(t, a, s, api.NewLanding{})
	assert.Equal(t, api.LandError, awaitLandingEnd(a, s).Reason)
	assert.Equal(t, "Moved Moved Moved Moved Moved", strings.Join(subjectsOnMain(a)[3:], " "))
	assertNoLandingLeftovers(t, a)
}

func TestACheckThatFailsOrHangsSaysSoWithoutSecrets(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("[agents.mine]\ncommand = ['touch', 'work']\nenv = {LICENCE = 'dummy-from-config'}"))
	agent := a.ReadFile(a.Config)
	s := finished(t, a, api.NewSession{Agent: "mine", Env: map[string]string{"GIVEN": "dummy-from-request"}})
	outputOf := func(settings string) string {
		configureRepo(a, settings+"\n"+agent)
		return failToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output
	}

	assert.Contains(t, failToLand(t, a, s, api.NewLanding{Unreviewed: true}, api.LandError).Output, "needs a check")
	assert.Equal(t, "no network\nThe setup failed.\nIt exited with code 3.", outputOf("setup = 'echo no network; exit 3'\ncheck = 'echo ran'"))
	long := outputOf(`check = 'seq 100000; printf "\033[31m$LICENCE $GIVEN\033[0m\n" >&2; exit 1'`)
	assert.True(t, strings.HasSuffix(long, "\n100000\n[hidden] [hidden]\nIt exited with code 1."), long[max(0, len(long)-200):])
	assert.Less(t, len(long), 20_000)

	// The limit starts with the process, so a loaded machine may end it before it has written its pid.
	assert.Contains(t, outputOf("check = 'sleep 600 & echo $! > \"$HOME/pid\"; wait'\ncheck_limit_seconds = 1"), "did not finish in 1s")
	if pid, _ := os.ReadFile(a.Path("home/pid")); len(pid) > 0 {
		assertAllEnded(t, []int{parsePID(t, string(pid))})
	}
}

func TestAFailedLandingGoesBackToTheAgentInOneApprove(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "mimic"})
	a, config := s.a, s.a.ReadFile(s.a.Config)
	s.AwaitRunning()
	sendBack := func(n int) string {
		alert := s.Now().Waiting[0]
		got(a.Client.Respond(a.Context(), alert.ID, api.Response{Answer: api.Answer{Decision: api.Approve}}))(t)
		a.Await("the agent to be told", func() bool { return len(s.logged()) == n })
		return s.logged()[n-1]
	}

	s.deliver("silent")
	s.AwaitEvents("turn.started", 1)
	assertRefused(t, failure(a.Client.Land(a.Context(), s.ID, api.NewLanding{})), http.StatusConflict, "turn_under_way")
	a.WriteFile(s.Path("go"), "")
	s.awaitTurn(api.OutcomeCompleted)

	a.WriteFile(s.Path("README.md"), "mine\n")
	a.WriteFile(a.Path("repo/README.md"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	failToLand(t, a, s.Session, api.NewLanding{}, api.LandConflict)
	assert.Regexp(t, `(?s)git merge main.*README\.md`, sendBack(2))

	a.Commit(s.Path("."), "Mine")
	a.Git(s.Path("."), "merge", "--strategy-option=ours", "main")
	configureRepo(a, "check = 'test -e mended || { echo 1 test failed; exit 1; }'\n"+config)
	failToLand(t, a, s.Session, api.NewLanding{}, api.LandCheck)
	s.Stop()
	assert.Contains(t, sendBack(3), "1 test failed", "it is resumed to be told")

	a.WriteFile(s.Path("mended"), "")
	queueLanding(t, a, s.Session, api.NewLanding{})
	requireLanded(t, a, s.Session)
	assert.Equal(t, "mine\n", a.ReadFile(a.Path("repo/README.md")))
}

func TestALandingNeedsANonceAndAWorktree(t *testing.T) {
	a := harness.Start(t)
	s := finished(t, a, scripted("echo > work"))
	ask := func(nonce, body string) harness.Response {
		request := a.Request(http.MethodPost, "/sessions/"+s.ID+"/land", body)
		request.Header.Set(api.NonceHeader, nonce)
		return a.Do(request)
	}

	assert.Equal(t, http.StatusBadRequest, ask("", "{}").Status)
	assert.Equal(t, http.StatusUnprocessableEntity, ask("bad", `{"strategy": "octopus"}`).Status)
	assertRefused(t, failure(a.Client.Land(a.Context(), finished(t, a, inPlace(scripted("true"))).ID, api.NewLanding{})), http.StatusConflict, "no_worktree")
	first := ask("once", "")
	assert.Equal(t, http.StatusAccepted, first.Status)
	requireLanded(t, a, s)
	assert.Equal(t, first.Body, ask("once", "").Body)
	assert.Len(t, s.Events("land.requested"), 1)
}
