package landing

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func subjectsOnMain(a *harness.Andon) []string {
	return strings.Split(a.Git(a.Repo, "log", "--reverse", "--format=%s", "main"), "\n")
}

func TestExactlyTheReviewedAndCheckedWorkLandsAndTheSessionCanLandAgain(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("repo/.gitignore"), ".env\n")
	a.Commit(a.Repo, "Ignore")
	a.WriteFile(a.Path("repo/.env"), "copied\n")
	request := harness.Script("echo one > a.txt; git add a.txt; git commit -qm own; echo two > b.txt")
	request.Title = "Add $(two) files"
	request.Env = map[string]string{"FLAVOUR": "mint"}
	s := harness.RunSession(t, a, request)
	a.WriteFile(a.Path("repo/theirs.txt"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	a.WriteFile(a.Path("repo/README.md"), "uncommitted\n")
	harness.ConfigureRepo(a, `copy = [".env"]
		setup = "echo built > built"
		check = '''echo $(cat .env built README.md *.txt) $FLAVOUR > "$HOME/seen"; echo spoilt > a.txt; git commit -qam spoilt; rm .git'''`)

	reviewed := harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Tree
	a.WriteFile(s.Path("late.txt"), "late\n")
	harness.FailToLand(t, a, s, api.NewLanding{Tree: reviewed}, api.LandChanged)
	require.NoError(t, os.Remove(s.Path("late.txt")))
	harness.QueueLanding(t, a, s, api.NewLanding{Tree: reviewed})
	landing := harness.RequireLanded(t, a, s)

	assert.Equal(t, "copied built hello one two theirs mint\n", a.ReadFile(a.Path("home/seen")))
	assert.Equal(t, landing.Commit+" Test own\n\na.txt\nb.txt", a.Git(a.Repo, "show", "--name-only", "--format=%H %an %s"))
	assert.Equal(t, "one\n", a.ReadFile(a.Path("repo/a.txt")))
	assert.Equal(t, " M README.md", a.Git(a.Repo, "status", "--short"))
	assert.Len(t, s.Events("land.started"), 1)
	assert.Zero(t, s.Get().Changes)
	assert.Empty(t, s.Get().Waiting, "the earlier failure's alert is withdrawn")
	harness.AssertNoLandingLeftovers(t, a)
	harness.FailToLand(t, a, s, api.NewLanding{}, api.LandEmpty)

	a.WriteFile(s.Path("b.txt"), "three\n")
	assert.Equal(t, api.Changes{Files: 1, Additions: 1, Deletions: 1}, harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Changes)
	a.WriteFile(a.Path("repo/b.txt"), "mine\n")
	assert.Equal(t, []string{"b.txt"}, harness.FailToLand(t, a, s, api.NewLanding{}, api.LandDirtyBase).Paths)
	assert.Equal(t, "mine\n", a.ReadFile(a.Path("repo/b.txt")))
	a.Git(a.Repo, "restore", "b.txt")
	harness.QueueLanding(t, a, s, api.NewLanding{Strategy: api.Rebase, Message: "Again"})
	harness.RequireLanded(t, a, s)

	assert.Equal(t, []string{"Start", "Ignore", "Theirs", "own", "Again"}, subjectsOnMain(a))
	assert.Equal(t, api.Removal{}, harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{IfMerged: true}))(t))
	assert.Equal(t, "refs/heads/main", a.Git(a.Repo, "for-each-ref", "--format=%(refname)"))
}

func TestQueuedLandingsRunInOrderWithTheWorkAsItWasWhenRequested(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, harness.GatedCheck)
	first := harness.StartSession(a, harness.Script("cat"))
	clashing := harness.RunSession(t, a, harness.Script("echo other > a"))
	last := harness.RunSession(t, a, harness.Script("echo > c"))
	a.WriteFile(first.Path("a"), "first\n")
	for i, s := range []*harness.Session{first, clashing, last} {
		harness.QueueLanding(t, a, s, api.NewLanding{Message: fmt.Sprint("Landing ", i+1), Unreviewed: true})
	}
	harness.AwaitLine(a, a.Path("checks"))
	a.Await("all the work to be taken", func() bool { return strings.Count(a.Git(a.Repo, "for-each-ref", "refs/andon/taken"), "\n") == 2 })

	a.WriteFile(last.Path("later"), "\n")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Land(a.Context(), first.ID, api.NewLanding{})), http.StatusConflict, "already_landing")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Remove(a.Context(), last.ID, api.RemoveOptions{Force: true})), http.StatusConflict, "already_landing")
	assert.Equal(t, api.LandChecking, first.Stop().Landing.State)
	assert.Equal(t, api.LandQueued, last.Get().Landing.State)
	a.WriteFile(a.Path("gate"), "")

	harness.RequireLanded(t, a, last)
	assert.Equal(t, []string{"Start", "Landing 1", "Landing 3"}, subjectsOnMain(a))
	assert.Equal(t, []string{"a"}, harness.Payloads[api.LandFailed](clashing)[0].Paths)
	assert.Equal(t, "README.md a\nREADME.md a c\n", a.ReadFile(a.Path("checks")))
	assert.Equal(t, 1, last.Get().Changes.Files)
	harness.AssertNoLandingLeftovers(t, a)
}

func TestABaseThatMovesDuringTheCheckIsCheckedAgainButNotForEver(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo > work"))
	harness.ConfigureRepo(a, harness.GatedCheck)
	harness.QueueLanding(t, a, s, api.NewLanding{Message: "Work"})
	harness.AwaitLine(a, a.Path("checks"))

	a.WriteFile(a.Path("repo/theirs"), "\n")
	a.Commit(a.Repo, "Theirs")
	a.WriteFile(a.Path("gate"), "")

	harness.RequireLanded(t, a, s)
	assert.Equal(t, []string{"Start", "Theirs", "Work"}, subjectsOnMain(a))
	assert.Equal(t, "README.md work\nREADME.md theirs work\n", a.ReadFile(a.Path("checks")))

	a.WriteFile(s.Path("more"), "\n")
	harness.ConfigureRepo(a, `check = 'git -C "$HOME/../repo" commit --allow-empty -m Moved'`)
	harness.QueueLanding(t, a, s, api.NewLanding{})
	assert.Equal(t, api.LandError, harness.AwaitLandingEnd(a, s).Reason)
	assert.Equal(t, "Moved Moved Moved Moved Moved", strings.Join(subjectsOnMain(a)[3:], " "))
	harness.AssertNoLandingLeftovers(t, a)
}

func TestACheckThatFailsOrHangsSaysSoWithoutSecrets(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("[agents.mine]\ncommand = ['touch', 'work']\nenv = {LICENCE = 'dummy-from-config'}"))
	agent := a.ReadFile(a.Config)
	s := harness.RunSession(t, a, api.NewSession{Agent: "mine", Env: map[string]string{"GIVEN": "dummy-from-request"}})
	outputOf := func(settings string) string {
		harness.ConfigureRepo(a, settings+"\n"+agent)
		return harness.FailToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output
	}

	assert.Contains(t, harness.FailToLand(t, a, s, api.NewLanding{Unreviewed: true}, api.LandError).Output, "needs a check")
	assert.Equal(t, "no network\nThe setup failed.\nIt exited with code 3.", outputOf("setup = 'echo no network; exit 3'\ncheck = 'echo ran'"))
	long := outputOf(`check = 'seq 100000; printf "\033[31m$LICENCE $GIVEN\033[0m\n" >&2; exit 1'`)
	assert.True(t, strings.HasSuffix(long, "\n100000\n[hidden] [hidden]\nIt exited with code 1."), long[max(0, len(long)-200):])
	assert.Less(t, len(long), 20_000)

	// The time limit starts when the process does, so on a busy machine the check may be killed before it writes its pid.
	assert.Contains(t, outputOf("check = 'sleep 600 & echo $! > \"$HOME/pid\"; wait'\ncheck_limit_seconds = 1"), "did not finish in 1s")
	if pid, _ := os.ReadFile(a.Path("home/pid")); len(pid) > 0 {
		harness.AssertAllEnded(t, []int{harness.ParsePID(t, string(pid))})
	}
}

func TestAFailedLandingGoesBackToTheAgentInOneApprove(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic"})
	a := s.Andon
	config := s.Andon.ReadFile(s.Andon.Config)
	s.AwaitRunning()
	sendBack := func(n int) string {
		alert := s.Get().Waiting[0]
		harness.Must(a.Client.Respond(a.Context(), alert.ID, api.Response{Answer: api.Answer{Decision: api.Approve}}))(t)
		a.Await("the agent to be told", func() bool { return len(s.MimicLog()) == n })
		return s.MimicLog()[n-1]
	}

	s.Deliver("silent")
	s.AwaitEvents("turn.started", 1)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Land(a.Context(), s.ID, api.NewLanding{})), http.StatusConflict, "turn_under_way")
	a.WriteFile(s.Path("go"), "")
	s.AwaitTurn(api.OutcomeCompleted)

	a.WriteFile(s.Path("README.md"), "mine\n")
	a.WriteFile(a.Path("repo/README.md"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	harness.FailToLand(t, a, s.Session, api.NewLanding{}, api.LandConflict)
	assert.Regexp(t, `(?s)git merge main.*README\.md`, sendBack(2))

	a.Commit(s.Path("."), "Mine")
	a.Git(s.Path("."), "merge", "--strategy-option=ours", "main")
	harness.ConfigureRepo(a, "check = 'test -e fixed || { echo 1 test failed; exit 1; }'\n"+config)
	harness.FailToLand(t, a, s.Session, api.NewLanding{}, api.LandCheck)
	s.Stop()
	assert.Contains(t, sendBack(3), "1 test failed", "the session is resumed to receive the message")

	a.WriteFile(s.Path("fixed"), "")
	harness.QueueLanding(t, a, s.Session, api.NewLanding{})
	harness.RequireLanded(t, a, s.Session)
	assert.Equal(t, "mine\n", a.ReadFile(a.Path("repo/README.md")))
}

func TestALandingNeedsAnIdempotencyKeyAndAWorktree(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo > work"))
	ask := func(nonce, body string) harness.Response {
		request := a.Request(http.MethodPost, "/sessions/"+s.ID+"/land", body)
		request.Header.Set(api.NonceHeader, nonce)
		return a.Do(request)
	}

	assert.Equal(t, http.StatusBadRequest, ask("", "{}").Status)
	assert.Equal(t, http.StatusUnprocessableEntity, ask("bad", `{"strategy": "octopus"}`).Status)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Land(a.Context(), harness.RunSession(t, a, harness.InPlace(harness.Script("true"))).ID, api.NewLanding{})), http.StatusConflict, "no_worktree")
	first := ask("once", "")
	assert.Equal(t, http.StatusAccepted, first.Status)
	harness.RequireLanded(t, a, s)
	assert.Equal(t, first.Body, ask("once", "").Body)
	assert.Len(t, s.Events("land.requested"), 1)
}
