package beads

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// bdOption is harness.WithBeads or harness.WithRealBeads. Its methods are the tests that run with both.
type bdOption func(initFlags ...string) harness.Option

// testBeads runs the same tests on the stand-in and on the real bd, which keeps the stand-in accurate.
func testBeads(t *testing.T, bd bdOption) {
	t.Helper()
	t.Parallel()
	t.Run("the backlog is complete and current", bd.backlogIsCompleteAndCurrent)
	t.Run("an agent gets its bead's text once", bd.agentGetsTheBeadTextOnce)
	t.Run("a session on an unavailable bead leaves nothing", bd.unavailableBeadLeavesNothing)
	t.Run("an abandoned bead is released", bd.abandonedBeadIsReleased)
	t.Run("waiting work keeps its bead until it lands", bd.waitingWorkKeepsItsBeadUntilItLands)
	t.Run("each change that a session makes to a bead is reported once", bd.beadChangesAreReportedOnce)
	t.Run("a bead that was reassigned is left alone", bd.reassignedBeadIsLeftAlone)
	t.Run("a bead that its agent closed stays closed", bd.beadClosedByItsAgentStaysClosed)
	t.Run("a reopened bead can start again", bd.reopenedBeadCanStartAgain)
	t.Run("two installations racing make only one claim", bd.twoInstallationsRacingMakeOnlyOneClaim)
}

func TestBeadsWithTheStandIn(t *testing.T) { testBeads(t, harness.WithBeads) }

func landBead(t *testing.T, a *harness.Andon, s *harness.Session) {
	t.Helper()
	_, err := a.Client.Land(a.Context(), s.ID, api.NewLanding{})
	require.NoError(t, err)
	s.AwaitEvents(api.LandSucceeded{}.EventType(), 1)
}

// awaitBeadActions waits until a session has n bead.touched events, and returns each as "ACTION ID".
func awaitBeadActions(s *harness.Session, n int) (actions []string) {
	s.AwaitEvents("bead.touched", n)
	for _, touch := range harness.Payloads[api.BeadTouched](s) {
		actions = append(actions, touch.Action+" "+touch.ID)
	}
	return actions
}

func (bd bdOption) backlogIsCompleteAndCurrent(t *testing.T) {
	a := harness.Start(t, bd())
	beads := []harness.Bead{
		{ID: "t-first", Title: "<b>First</b>", Priority: 1, Labels: []string{"ui"}},
		{ID: "t-next", BlockedBy: []string{"t-first"}},
		{ID: "t-kin", RelatedTo: "t-first"},
		{ID: "t-epic", Type: "epic", BlockedBy: []string{"t-first"}},
		{ID: "t-part", Parent: "t-epic"},
		{ID: "t-hers", Assignee: "ann"},
		{ID: "t-later", DeferUntil: time.Now().Add(48 * time.Hour)},
	}
	for i := range 110 { // more than bd lists by default
		beads = append(beads, harness.Bead{ID: fmt.Sprintf("t-m%d", i), Priority: 3})
	}
	a.Beads.Add(beads...)

	backlog := harness.BacklogOf(t, a)
	stages := map[api.Stage]int{}
	for _, bead := range backlog {
		stages[bead.Stage]++
	}
	assert.Equal(t, map[api.Stage]int{api.StageReady: 112, api.StageBlocked: 3, api.StageOther: 2}, stages)
	assert.Equal(t, api.Bead{
		ID: "t-first", Title: "<b>First</b>", Priority: 1, Status: "open", Type: "task",
		Labels: []string{"ui"}, BlockedBy: []string{}, Ready: true, Stage: api.StageReady,
	}, backlog["t-first"])
	assert.Equal(t, []string{"t-first"}, backlog["t-part"].BlockedBy)

	a.Beads.Run("close", "t-first")
	backlog = harness.BacklogOf(t, a)
	assert.NotContains(t, backlog, "t-first")
	assert.True(t, backlog["t-next"].Ready && backlog["t-part"].Ready)
	assert.Empty(t, a.Git(a.Repo, "status", "--porcelain", "--untracked-files=no"))
}

func (bd bdOption) agentGetsTheBeadTextOnce(t *testing.T) {
	a := harness.Start(t, bd())
	received := a.Path("heard")
	a.WriteFile(a.Config, fmt.Sprintf("[agents.mimic]\ncommand = [%q, \"-log\", %q]\n", harness.MimicPath(t), received))
	a.WriteFile(received, "")
	a.Beads.Add(harness.Bead{
		ID: "t-cart", Title: "Fix the cart", Priority: 1,
		Description: "It drops $(items).\x1b[201~", Design: "Keep a list.", Acceptance: "Nothing is dropped.", Notes: "See the log.",
	})
	s := a.Create(api.NewSession{Agent: "mimic", Bead: "t-cart", Prompt: "Be brief."})
	now := s.AwaitRunning()
	assert.Equal(t, "Fix the cart", now.Title)
	assert.Contains(t, now.Worktree.Branch, "t-cart-fix-the-cart")
	assert.Equal(t, &api.Assignment{ID: "t-cart", Title: "Fix the cart", Priority: 1}, now.Assignment)
	assert.Equal(t, "andon-"+s.ID, a.Beads.Get("t-cart").Assignee)

	prompt := harness.AwaitPayload[api.MessageCreated](s, 1).Text
	assert.Regexp(t, `(?s)^Work on bead t-cart: Fix the cart\n.*It drops \$\(items\)\.\[201~\n.*Keep a list.*Nothing is dropped.*See the log.*Be brief\.$`, prompt)
	a.Await("the agent to get the prompt", func() bool { return a.ReadFile(received) != "" })

	s.Stop()
	a.Beads.Await("t-cart", "open")
	harness.Resume(t, a, s)
	s.AwaitRunning()
	assert.Equal(t, "andon-"+s.ID, a.Beads.Get("t-cart").Assignee)
	_, err := a.Client.SendMessage(a.Context(), s.ID, "carry on")
	require.NoError(t, err)
	a.Await("the agent to get the message", func() bool { return strings.Contains(a.ReadFile(received), "carry on") })
	assert.Equal(t, 1, strings.Count(a.ReadFile(received), strconv.Quote(prompt)), a.ReadFile(received))
}

func (bd bdOption) unavailableBeadLeavesNothing(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-done"}, harness.Bead{ID: "t-hers"}, harness.Bead{ID: "t-free"},
		harness.Bead{ID: "t-next", BlockedBy: []string{"t-hers"}}, harness.Bead{ID: "t-part", Parent: "t-next"})
	a.Beads.Run("close", "t-done")
	a.Beads.Run("update", "t-hers", "--claim", "--actor", "ann")

	for id, why := range map[string]string{
		"t-none": "there is no bead t-none", "t-fre": "there is no bead t-fre", "t-done": "t-done is closed",
		"t-hers": "t-hers is taken by ann", "t-next": "t-next is blocked by t-hers", "t-part": "t-part is blocked by",
	} {
		ended := a.Create(api.NewSession{Bead: id}).AwaitStatus(api.Ended)
		assert.Equal(t, api.Failed, ended.EndReason)
		assert.Regexp(t, "^"+why+".*\n.", ended.Error)
	}
	assert.Equal(t, "* main", a.Git(a.Repo, "branch"))
	assert.NoDirExists(t, a.Path("data/worktrees"))
	backlog := harness.BacklogOf(t, a)
	assert.Equal(t, "ann", backlog["t-hers"].Assignee)
	assert.Empty(t, backlog["t-next"].Assignee+backlog["t-part"].Assignee+backlog["t-free"].Assignee)
}

func (bd bdOption) abandonedBeadIsReleased(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"}, harness.Bead{ID: "t-b"}, harness.Bead{ID: "t-c"})

	a.WriteFile(a.Path("data/worktrees"), "a file in the way")
	failed := a.Create(api.NewSession{Bead: "t-a"})
	assert.Equal(t, api.Failed, failed.AwaitStatus(api.Ended).EndReason)
	assert.Equal(t, []string{"claimed t-a", "released t-a"}, awaitBeadActions(failed, 2))
	require.NoError(t, os.Remove(a.Path("data/worktrees")))

	stopped := harness.ShellOnBead(a, "t-b")
	assert.Empty(t, stopped.Events("message"), "a shell gets no prompt")
	stopped.Stop()
	a.Beads.Await("t-b", "open")

	removed := harness.FinishBead(a, "t-c")
	_, err := a.Client.Remove(a.Context(), removed.ID, api.RemoveOptions{})
	require.True(t, api.HasCode(err, api.CodeUnsavedWork), err)
	assert.Equal(t, "in_progress", a.Beads.Get("t-c").Status, "a refused removal releases nothing")
	_, err = a.Client.Remove(a.Context(), removed.ID, api.RemoveOptions{Force: true})
	require.NoError(t, err)

	backlog := harness.BacklogOf(t, a)
	assert.True(t, backlog["t-a"].Ready && backlog["t-b"].Ready && backlog["t-c"].Ready, backlog)
}

func (bd bdOption) waitingWorkKeepsItsBeadUntilItLands(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"}, harness.Bead{ID: "t-b", BlockedBy: []string{"t-a"}})
	s := harness.FinishBead(a, "t-a")
	assert.Equal(t, api.StageReview, harness.BacklogOf(t, a)["t-a"].Stage)

	a.Kill()
	claimed := a.Beads.Get("t-a").HeartbeatAt
	a.Await("bd's clock to move on", func() bool { return time.Since(claimed) > 2*time.Second })
	a.Restart()
	a.Await("the lease to be renewed", func() bool { return a.Beads.Get("t-a").HeartbeatAt.After(claimed) })

	a.Beads.Run("unclaim", "t-a", "--force")
	landBead(t, a, s)
	closed := a.Beads.Await("t-a", "closed")
	assert.Equal(t, "Landed on main as "+a.Git(a.Repo, "rev-parse", "main")[:12], closed.CloseReason)
	assert.Equal(t, []string{"claimed t-a", "claimed t-a", "closed t-a"}, awaitBeadActions(s, 3))
	assert.True(t, harness.BacklogOf(t, a)["t-b"].Ready)
}

func (bd bdOption) beadChangesAreReportedOnce(t *testing.T) {
	a := harness.Start(t, bd("--stealth")) // so that the worktree has no .beads
	a.Beads.Add(harness.Bead{ID: "t-a"}, harness.Bead{ID: "t-b"}, harness.Bead{ID: "t-hers"})
	s := a.Shell()
	a.Beads.Run("close", "t-hers")
	s.Type("bd update t-a --claim; bd comments add t-a hello; bd create Found --id t-new\r")
	want := []string{"claimed t-a", "commented t-a", "created t-new"}
	assert.ElementsMatch(t, want, awaitBeadActions(s, len(want)))

	s.Type("until [ -e go ]; do sleep 0.05; done; bd close t-a; touch did\r")
	goOn := s.Path("go")
	did := s.Path("did")
	a.Kill()
	a.WriteFile(goOn, "")
	a.Await("bd to close it", func() bool {
		_, err := os.Stat(did)
		return err == nil
	})
	a.Restart()
	want = append(want, "closed t-a")
	assert.ElementsMatch(t, want, awaitBeadActions(s, len(want)))

	s.Type("exec bd close t-b\r")
	want = append(want, "closed t-b")
	assert.ElementsMatch(t, want, awaitBeadActions(s, len(want)))
	status, err := a.Client.Status(a.Context(), s.ID)
	require.NoError(t, err)
	require.Len(t, status.Beads, len(want))
	assert.Equal(t, "Do t-b", status.Beads[4].Title)
}

func (bd bdOption) reassignedBeadIsLeftAlone(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"}, harness.Bead{ID: "t-b"})
	landed := harness.FinishBead(a, "t-a")
	removed := harness.FinishBead(a, "t-b")
	for _, id := range []string{"t-a", "t-b"} {
		a.Beads.Run("unclaim", id, "--force")
		a.Beads.Run("update", id, "--claim", "--actor", "ann")
	}

	landBead(t, a, landed)
	landed.AwaitEvents("escalation.opened", 1)
	alert := harness.Payloads[api.EscalationOpened](landed)[0]
	assert.Equal(t, api.CauseBead, alert.Cause)
	assert.Equal(t, "Could not close t-a", alert.Title)
	assert.Contains(t, alert.Detail, "t-a is taken by ann")
	_, err := a.Client.Remove(a.Context(), removed.ID, api.RemoveOptions{Force: true})
	require.NoError(t, err)

	for id, bead := range harness.BacklogOf(t, a) {
		assert.Equal(t, "in_progress for ann", bead.Status+" for "+bead.Assignee, id)
	}

	_, command, _ := strings.Cut(alert.Detail, "To close it yourself, run: ")
	harness.RunQuotedCommand(t, a, "`"+command+"`")
	assert.Equal(t, "closed", a.Beads.Get("t-a").Status)
}

func (bd bdOption) beadClosedByItsAgentStaysClosed(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"}, harness.Bead{ID: "t-b", BlockedBy: []string{"t-a"}})
	s := harness.ShellOnBead(a, "t-a")
	s.Type("echo work > work.txt; git add work.txt; git commit -qm Work; bd close $ANDON_BEAD\r")
	awaitBeadActions(s, 2)
	s.Await("have its work counted", func(now api.Session) bool { return now.Changes.Files == 1 })
	s.Stop()
	harness.Resume(t, a, s)
	branch := s.AwaitRunning().Worktree.Branch
	s.Stop()
	assert.Empty(t, s.Events("escalation"))
	_, err := a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{})
	require.NoError(t, err)

	backlog := harness.BacklogOf(t, a)
	assert.Equal(t, api.StageUnmerged, backlog["t-a"].Stage)
	assert.Equal(t, api.StageBlocked, backlog["t-b"].Stage)

	a.Git(a.Repo, "merge", branch)
	backlog = harness.BacklogOf(t, a)
	assert.NotContains(t, backlog, "t-a")
	assert.True(t, backlog["t-b"].Ready)
}

func (bd bdOption) twoInstallationsRacingMakeOnlyOneClaim(t *testing.T) {
	a := harness.Start(t, bd())
	b := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	winner := a.Create(api.NewSession{Bead: "t-a"})
	loser := b.Create(api.NewSession{Bead: "t-a", Repo: a.Repo})
	settled := func(now api.Session) bool { return now.Status.Running() || now.Status == api.Ended }
	if loser.Await("start or fail", settled).Status.Running() {
		winner, loser = loser, winner
	}
	winner.AwaitRunning()
	assert.Contains(t, loser.AwaitStatus(api.Ended).Error, "t-a is taken by andon-"+winner.ID)
	assert.Equal(t, "andon-"+winner.ID, a.Beads.Get("t-a").Assignee)
	assert.Len(t, strings.Fields(a.Git(a.Repo, "branch", "--list", "andon/*", "--format=%(refname)")), 1)
}
