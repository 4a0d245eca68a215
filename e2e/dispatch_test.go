package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// botScript is a stand-in for a terminal agent. It runs the lines of its brief that
// start with RUN, and has the files mend and go-on say how it answers the dispatcher.
const botScript = `gate() { until [ -e "$BOT/gate-$1" ]; do sleep 0.05; done; }
finish() { echo "$1" > "$1.txt"; andon report done; }
stty -icanon
printf '\033[?2004h> '
while IFS= read -r line; do
	case $line in
	"RUN "*) task=${line#RUN } ;;
	*"Your work could not land"*) task='. "$BOT/mend"' ;;
	*"You were interrupted"*) task='. "$BOT/go-on"' ;;
	esac
	case $line in *"[201~") echo taken; eval "$task"; task= ;; esac
done`

// backlogRig is an installation with a backlog, the agent bot, and a check that fails on a file named broken.
type backlogRig struct {
	*harness.Andon
	t *testing.T
}

func startBacklog(t *testing.T, beads ...harness.Bead) backlogRig {
	t.Helper()
	r := backlogRig{harness.Install(t, harness.WithBeads()), t}
	r.configure(`! ls broken 2>/dev/null || { echo "broken is there"; false; }`)
	if len(beads) > 0 {
		r.AddBeads(beads...)
	}
	r.start()
	return r
}

// start starts the core, and has a failed test show what its sessions did.
func (r backlogRig) start() {
	r.Restart()
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Log(r.Run("logs", "--tail", "150").Stdout, r.Run("ls").Stdout, r.Run("inbox").Stdout)
		}
	})
}

func (r backlogRig) configure(check string) {
	r.WriteFile(r.Config, fmt.Sprintf("[agents.bot]\ncommand = [%q]\nenv = { BOT = %q }\n[[repos]]\npath = %q\ncheck = %q\n",
		writeScript(r.t, r.Andon, "bot/bot", botScript), r.Path("bot"), r.Repo, check))
}

func botBead(id string, priority int, script string, blockedBy ...string) harness.Bead {
	return harness.Bead{ID: id, Priority: priority, Description: "A task.\nRUN " + script + "\n", BlockedBy: blockedBy}
}

func (r backlogRig) open(gate string) { r.WriteFile(r.Path("bot/gate-"+gate), "") }

func (r backlogRig) dispatch(args ...string) string {
	r.t.Helper()
	return r.MustRun(append([]string{"dispatch", "--agent", "bot"}, args...)...)
}

func (r backlogRig) events(types ...string) []api.Event {
	r.t.Helper()
	page, err := r.Client.ReadEvents(r.Context(), api.EventQuery{Types: types})
	require.NoError(r.t, err)
	require.False(r.t, page.More)
	return page.Events
}

// started gives the bead of every session that there has been, oldest first.
func (r backlogRig) started() (beads []string) {
	r.t.Helper()
	for _, event := range r.events("session.created") {
		if bead := event.Payload.(api.SessionCreated).Bead; bead != "" {
			beads = append(beads, bead)
		}
	}
	return beads
}

// await waits until a bead has a session that meets a condition, whether or not it has ended.
func (r backlogRig) await(bead, what string, condition func(api.Session) bool) (found *harness.Session) {
	r.t.Helper()
	r.Await(bead+" to "+what, func() bool {
		sessions, err := r.Client.Sessions(r.Context())
		require.NoError(r.t, err)
		if at := slices.IndexFunc(sessions, func(s api.Session) bool { return s.Bead == bead && condition(s) }); at >= 0 {
			found = r.Session(sessions[at].ID)
		}
		return found != nil
	})
	return found
}

func (r backlogRig) awaitRunning(bead string) *harness.Session {
	r.t.Helper()
	return r.await(bead, "run", func(s api.Session) bool { return s.Status.Running() })
}

func (r backlogRig) awaitFinished(bead string) *harness.Session {
	r.t.Helper()
	return r.await(bead, "finish", func(s api.Session) bool { return s.Finished })
}

func (r backlogRig) awaitLanded(bead string) {
	r.t.Helper()
	r.await(bead, "land and stop", func(s api.Session) bool { return s.Landed && s.Status == api.Ended })
}

func (r backlogRig) awaitAlert(bead, title string) *harness.Session {
	r.t.Helper()
	return r.await(bead, "tell of: "+title, func(s api.Session) bool {
		return slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Title == title })
	})
}

// mostAtOnce is how many sessions there have been at one time between their start and their landing.
func (r backlogRig) mostAtOnce() (most int) {
	now := 0
	for _, event := range r.events("session.created", "land.succeeded") {
		now++
		if event.Type == "land.succeeded" {
			now -= 2
		}
		most = max(most, now)
	}
	return most
}

// landedBeads reads main's history, oldest first.
func (r backlogRig) landedBeads() []string {
	return strings.Fields(r.Git(r.Repo, "log", "--reverse", "--format=%(trailers:key=Bead,valueonly)", "main"))
}

func TestDispatchTakesItsBeadsByPriorityWithinTheLimit(t *testing.T) {
	labelled := func(bead harness.Bead, labels ...string) harness.Bead {
		bead.Labels = labels
		return bead
	}
	r := startBacklog(t,
		labelled(botBead("t-low", 3, "finish low"), "api"),
		labelled(botBead("t-mid", 2, "finish mid"), "api"),
		labelled(botBead("t-top", 1, "echo top > top.txt; exit"), "api"),
		labelled(botBead("t-risky", 0, "finish risky"), "api", "risky"),
		botBead("t-plain", 0, "finish plain"))
	filters := []string{"--label", "api", "--exclude-label", "risky", "--max", "2", "--land"}

	assert.Regexp(t, `would start +t-top  P1 .*\n +t-mid  P2 [^\n]*$`, r.dispatch(append(filters, "--dry-run")...))
	assert.Equal(t, "[]", r.MustRun("dispatch", "--json"), "a dry run keeps nothing")
	assert.Empty(t, r.started())

	assert.Regexp(t, `starts now +t-top`, r.dispatch(append(filters, "on")...))
	for _, bead := range []string{"t-top", "t-mid", "t-low"} {
		r.awaitLanded(bead)
		r.AwaitBead(bead, "closed")
	}
	assert.Equal(t, []string{"t-top", "t-mid", "t-low"}, r.started())
	assert.ElementsMatch(t, r.started(), r.landedBeads())
	assert.Equal(t, 2, r.mostAtOnce())
	assert.Equal(t, "top\n", r.ReadFile(r.Repo+"/top.txt"))
}

func TestAPauseHoldsEverythingAndADrainOnlyNewWork(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, "gate 1; finish one"), botBead("t-2", 2, "finish two"))
	r.dispatch("on", "--max", "1", "--land")
	first := r.awaitRunning("t-1")

	assert.Contains(t, r.dispatch("pause", "--max", "2"), "paused")
	r.open("1")
	r.awaitFinished("t-1")
	r.Kill()
	r.Restart()
	r.Shell() // Time enough for a dispatcher that was not paused.
	assert.Empty(t, first.Events("land"))
	assert.Equal(t, []string{"t-1"}, r.started())

	assert.Contains(t, r.dispatch("drain"), "draining")
	r.awaitLanded("t-1")
	r.AwaitBead("t-1", "closed")
	assert.Regexp(t, `dispatch +off\n`, r.MustRun("dispatch"))
	assert.Equal(t, []string{"t-1"}, r.started())

	r.dispatch("on")
	r.awaitLanded("t-2")
}

func TestDispatchCarriesOnAfterAKill(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, `gate 1; finish one; touch "$BOT/reported"`), botBead("t-2", 2, "finish two"))
	r.dispatch("on", "--max", "1", "--land")
	r.awaitRunning("t-1").AwaitEvents("message.settled", 1)

	r.Kill()
	r.open("1")
	r.Await("the agent to finish", func() bool { return r.Program("test", "-e", r.Path("bot/reported")).Run() == nil })
	r.Restart()

	r.awaitLanded("t-2")
	assert.Equal(t, []string{"t-1", "t-2"}, r.started())
	assert.Equal(t, []string{"t-1", "t-2"}, r.landedBeads())
}

func TestADependentStartsFromItsBlockersLandedCode(t *testing.T) {
	r := startBacklog(t,
		botBead("t-base", 1, "bd close t-base; finish base"),
		botBead("t-next", 0, "cp base.txt seen.txt; finish next", "t-base"),
		botBead("t-free", 2, "finish free"))
	r.dispatch("on", "--max", "1")
	blocker := r.awaitFinished("t-base")
	r.AwaitBead("t-base", "closed")

	r.dispatch("--max", "3")
	r.awaitFinished("t-free")
	assert.Equal(t, []string{"t-base", "t-free"}, r.started())
	assert.Empty(t, r.events("land"), "nothing lands before its review")

	r.MustRun("land", blocker.ID)
	assert.Equal(t, "base\n", r.ReadFile(r.awaitFinished("t-next").Path("seen.txt")))
	r.awaitLanded("t-base")
}

func TestABeadThatIsClosedButNotMergedKeepsItsBranchAndBlocks(t *testing.T) {
	r := startBacklog(t,
		botBead("t-base", 1, "echo a > a.txt; git add a.txt; git commit -qm a; bd close t-base; exit"),
		botBead("t-next", 0, "finish next", "t-base"))
	r.dispatch("on")
	s := r.await("t-base", "exit", func(s api.Session) bool { return s.Status == api.Ended })
	branch := s.Now().Worktree.Branch
	assert.Regexp(t, `t-base +closed, not merged`, r.MustRun("beads"))

	assert.Contains(t, r.MustRun("rm", s.ID), branch)
	assert.Equal(t, "a", r.Git(r.Repo, "show", branch+":a.txt"))
	assert.Regexp(t, `t-base +closed, not merged.*\nt-next +blocked +P0 +t-base`, r.MustRun("beads"))
	assert.Equal(t, []string{"t-base"}, r.started())

	r.Git(r.Repo, "merge", "--quiet", branch)
	assert.FileExists(t, r.awaitFinished("t-next").Path("a.txt"))
}

func TestLandingWithoutReviewNeedsACheck(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, "gate 1; finish one"))
	r.dispatch("on", "--land")
	r.awaitRunning("t-1")
	r.configure("")

	refused := r.Run("dispatch", "on", "--land")
	assert.Equal(t, 1, refused.Code)
	assert.Contains(t, refused.Stderr, "needs a check")

	r.open("1")
	r.await("t-1", "be refused", func(s api.Session) bool { return s.Landing != nil && s.Landing.State == api.LandRefused })
	assert.Empty(t, r.landedBeads())
}
