package hints

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// runFromHint runs a shell line in which {1} is the first command that the hint quotes, and so on.
func runFromHint(t *testing.T, a *harness.Andon, line, hint string) string {
	t.Helper()
	return harness.MustRunLine(t, a, harness.WithQuoted(line, hint))
}

// attachFromHint runs the `andon attach` command that a hint quotes, in a new terminal.
func attachFromHint(t *testing.T, a *harness.Andon, hint string) harness.Tmux {
	t.Helper()
	return harness.InTerminal(a, textInHint(t, "`andon (attach [^`]+)`", hint))
}

// textInHint returns what the pattern's first group matches.
func textInHint(t *testing.T, pattern, hint string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(hint)
	require.NotNil(t, match, "%s in %s", pattern, hint)
	return match[1]
}

func TestADialogIsAnsweredWithTheAttachCommandInTheInbox(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic", Prompt: "begin"}, "-trust", "No")
	s.AwaitEscalation("Trust this folder?")
	hint := s.Andon.MustRun("inbox")
	require.Contains(t, hint, "answer it in the terminal")

	terminal := attachFromHint(t, s.Andon, hint)
	terminal.AwaitScreen("Trust this folder?")
	terminal.Run("send-keys", "y")

	s.AwaitMimicLog("answer y", "begin")
}

func TestSeveralOptionsAreChosenWithTheCommandInTheInbox(t *testing.T) {
	const request = `{"hook_event_name":"PermissionRequest","session_id":"one","tool_name":"AskUserQuestion","tool_input":{"questions":[
		{"question":"Which systems?","multiSelect":true,"options":[{"label":"Linux"},{"label":"macOS"},{"label":"Windows"}]}]}}`
	// A script stands in for Claude Code. It runs the hook and prints the reply.
	s := chat.StartCommand(t, harness.Start(t), api.NewSession{Agent: "claude"}, "sh", "-c", `printf %s "$0" | andon hook | grep -o '"answers":[^}]*'; read _`, request)
	s.AwaitEscalation("Which systems?")

	hint := strings.Replace(s.Andon.MustRun("inbox"), "OPTION", "Linux", 1)
	runFromHint(t, s.Andon, "{1}", strings.Replace(hint, "OPTION", "Windows", 1))

	s.AwaitOutput(`"Which systems?":"Linux, Windows"`)
}

func TestTheCommandsInAnAlertsHintShowWhatHangs(t *testing.T) {
	a := harness.Start(t, harness.WithConfig(fmt.Sprintf("stall_after_seconds = 1\nagents.mimic.command = [%q, '-log', '/dev/null']", harness.MimicPath(t))))
	s := chat.NewTerminal(t, a, a.NewSession("mimic", "silent"))
	s.AwaitEscalation("no progress")
	hint := a.Run("wait", s.ID, "--timeout", "2s").Stderr
	require.Contains(t, hint, "look with")

	assert.Contains(t, runFromHint(t, a, "{1}", hint), "silent")
	attachFromHint(t, a, hint).AwaitScreen("> silent")
}

func TestTheHintOfAnUncertainMessageShowsWhatArrived(t *testing.T) {
	// A script stands in for an agent that reads keys, but does not ask for bracketed pastes.
	s := chat.StartCommand(t, harness.Start(t), api.NewSession{Agent: "lines"}, "env", "TERM=dumb", "bash", "-c", `while read -e -p '> ' line; do echo "got $line"; done`)
	s.AwaitStatus(api.Idle)
	hint := s.Andon.Run("send", s.ID, "one\ntwo").Stderr
	require.Contains(t, hint, "may or may not have arrived")

	assert.Contains(t, attachFromHint(t, s.Andon, hint).AwaitScreen("got two"), "got one")
}

func TestAQueuedMessageArrivesOnceTheInboxIsAnswered(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(chat.ACPAskToRun("make"))
	c.AwaitStatus(api.Prompting)
	send := c.Andon.Spawn(c.Andon.Command("send", c.ID, "say next"))
	send.AwaitOutput("it stays queued if you interrupt this")
	send.Signal(os.Interrupt)

	inbox := runFromHint(t, c.Andon, "{1}", send.Wait().Stderr)
	c.Andon.MustRun("approve", strings.Fields(inbox)[0])

	c.AwaitTurn(api.OutcomeCompleted)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"got selected yes", "next"}, c.Replies())
}

func TestTheFlagsInTheHintOfAQueuedMessageWorkAndEachMessageArrivesOnce(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("wait")
	c.AwaitStatus(api.Working)
	send := c.Andon.Spawn(c.Andon.Command("send", c.ID, "say queued"))
	send.AwaitOutput("it stays queued if you interrupt this, so don't repeat it")
	send.Signal(os.Interrupt)
	hint := send.Wait().Stderr

	c.Andon.MustRun("send", c.ID, textInHint(t, `return at once with (--[\w-]+)`, hint), "say last")
	c.Andon.MustRun("send", c.ID, textInHint(t, `break in with (--[\w-]+)`, hint), "say urgent")

	c.Await("answer three messages", func(api.Session) bool { return len(c.Replies()) >= 3 })
	assert.Equal(t, []string{"urgent", "queued", "last"}, c.Replies())
}

// Each of these commands waits for 30 seconds, so they share a test.
func TestTheHintsOfACancelAndAModelChangeThatTimedOutWork(t *testing.T) {
	remote := harness.Start(t, harness.WithACPStandIn(), harness.WithServeArgs("--no-worker"))
	worker := remote.StartWorker("only")
	idle := chat.OpenACP(t, remote, api.NewSession{Agent: "standin"})
	worker.Kill()
	set := remote.Spawn(remote.Command("set", idle.ID, "--model", "large"))

	deaf := chat.StartACPStandIn(t)
	deaf.Send(`update {"sessionUpdate":"tool_call","toolCallId":"t","title":"endless build","status":"in_progress"}`, strings.Repeat("deaf\n", 500))
	deaf.AwaitEvents("tool.started", 1)
	cancelTurn := deaf.Andon.Spawn(deaf.Andon.Command("cancel", deaf.ID))

	compacting := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "compact"})
	compacting.AwaitTurn(api.OutcomeCompleted)
	compacting.Type("c")
	compacting.AwaitStatus(api.Working)
	cancelCompaction := compacting.Andon.Spawn(compacting.Andon.Command("cancel", compacting.ID))

	hint := set.Wait().Stderr
	require.Contains(t, hint, "has not said that it switched")
	assert.Contains(t, runFromHint(t, remote, "{1}", hint), "small")
	worker.Restart()
	remote.Await("the new model to show", func() bool { return strings.Contains(runFromHint(t, remote, "{1}", hint), "large") })

	hint = cancelTurn.Wait().Stderr
	require.Contains(t, hint, "has not ended its turn")
	assert.Contains(t, runFromHint(t, deaf.Andon, "{1}", hint), "endless build")
	runFromHint(t, deaf.Andon, "{2}", hint)
	assert.Equal(t, api.Ended, deaf.Get().Status)

	hint = cancelCompaction.Wait().Stderr
	require.Contains(t, hint, "is still working after")
	attachFromHint(t, compacting.Andon, hint).AwaitScreen("thinking")
	runFromHint(t, compacting.Andon, "{2}", hint)
	assert.Equal(t, api.Ended, compacting.Get().Status)
}

// startInSetup runs `andon new` in a repo whose setup asks a question, and waits for the hint about that.
func startInSetup(t *testing.T) (*harness.Andon, *harness.Process) {
	t.Helper()
	a := harness.Install(t)
	a.WriteFile(a.Config, fmt.Sprintf("[[repos]]\npath = %q\nsetup = 'echo which mirror; read mirror'\n", a.Repo))
	a.Restart()
	start := a.Spawn(a.Command("new"))
	start.AwaitOutput("setting up;")
	return a, start
}

func TestASetupIsAnsweredWithTheAttachCommandInItsHint(t *testing.T) {
	a, start := startInSetup(t)

	terminal := attachFromHint(t, a, start.Stderr())
	terminal.AwaitScreen("which mirror")
	terminal.Run("send-keys", "near", "Enter")

	assert.Zero(t, start.Wait().Code, start.Stderr())
}

func TestTheHintOfASessionThatEndedAsItStartedShowsWhyAndItsOutput(t *testing.T) {
	a, start := startInSetup(t)
	s := a.Session(strings.TrimSpace(start.Stdout()))
	s.AwaitOutput("which mirror")
	s.Stop()
	hint := textInHint(t, `(?s)ended as it started(.*)`, start.Wait().Stderr)

	assert.Contains(t, runFromHint(t, a, "{1}", hint), "stopped")
	assert.Contains(t, runFromHint(t, a, "{2}", hint), "which mirror")
}

func TestAForkThatWaitsGoesOnWithTheSendCommandInItsHint(t *testing.T) {
	c := chat.StartPi(t)
	c.RunTurn("remember the quince", model.Say("noted"))
	fork := c.Andon.Run("fork", c.ID)
	c.Andon.Model.Reply("the quince")

	harness.MustRunLine(t, c.Andon, textInHint(t, `and waits: (andon send \w+) TEXT`, fork.Stderr)+" which fruit")

	turn := harness.AwaitPayload[api.TurnFinished](c.Andon.Session(strings.TrimSpace(fork.Stdout)), 1)
	assert.Equal(t, api.OutcomeCompleted, turn.Outcome)
	assert.Equal(t, []string{"remember the quince", "which fruit"}, c.Andon.Model.LastRequest().Texts(model.User))
}

func TestADrainEndsOnceItsIdleSessionIsStoppedAsTheHintSays(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	a.StartWorker("only")
	s := a.Shell()
	drain := a.Spawn(a.Command("workers", "drain", "only", "--wait"))
	drain.AwaitOutput("an idle one ends only with")

	runFromHint(t, a, "{1} "+s.ID, drain.Stderr())

	assert.Zero(t, drain.Wait().Code, drain.Stderr())
}

func TestHintsAboutAnACPAgentGetItToWork(t *testing.T) {
	a := harness.Install(t, harness.WithACPStandIn())
	// The stand-in takes its flags from a file. Emptying that stands in for an update, or a login.
	standIn := textInHint(t, `command = \[(".*")\]`, a.ReadFile(a.Config))
	a.WriteFile(a.Config, fmt.Sprintf("[agents.standin]\nprotocol = 'acp'\ncommand = ['sh', '-c', 'exec \"$0\" $(cat ~/flags)', %s]\n", standIn))
	a.Restart()
	const (
		start = `andon new --agent standin`
		works = `; andon send $id "say it works"; andon wait $id; andon logs $id | grep -v "say it"`
	)
	followHints(t, a, []hintCase{
		{`echo -version 0 >~/flags`, start, "update the older of the two", `: >~/flags; id=$(` + start + `)` + works, `it works`},
		{`echo -logged-out >~/flags`, start, "run the agent in a terminal and log in, then try again", `: >~/flags; id=$(` + start + `)` + works, `it works`},
		{`echo -logged-out -logins browser >~/flags`, start, "log in, then try again", `: >~/flags; id=$(` + start + `)` + works, `it works`},
		{"", start + ` --model huge`, "choose one that it offers, such as", `read -r id <<<"$MESSAGE"; andon set $id --model ${MESSAGE##*, } >/dev/null; andon resume $id; andon show $id` + works, `(?s)large.*it works`},
		{start, `andon set $S --model huge`, "choose one that it offers, such as", `andon set $S --model ${MESSAGE##*, }`, `large`},
	})
}

func TestAnAgentThatExitedGoesOnOnceItIsResumedAsItsHintSays(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("exit")
	c.AwaitStatus(api.Ended)
	require.Contains(t, c.Andon.MustRun("show", c.ID), "resume the session to go on")

	c.Andon.MustRun("resume", c.ID)
	c.Andon.MustRun("send", c.ID, "say back again")
	c.Andon.MustRun("wait", c.ID)

	assert.Equal(t, "back again", c.LastReply())
}

func TestHintsAboutPisModelLeadToOneThatWorks(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.Model.Otherwise(func(request model.Request) model.Reply { return model.Say("answered by " + request.Model) })
	const (
		start    = `andon new --agent pi --budget 1 --model `
		works    = `; andon send $id hello; andon wait $id; andon logs $id; andon stop $id`
		setPrice = `sed -i.old 's/{"id":"unpriced"/&,"cost":{"input":1,"output":1,"cacheRead":0,"cacheWrite":0}/' ~/.pi/agent/models.json`
	)
	followHints(t, a, []hintCase{
		{start + model.PiOther, `andon set $S --model best`, "name one as provider/id, such as", `id=$S; offered=${MESSAGE##*such as }; andon set $id --model "${offered%%,*}"` + works, `answered by priced`},
		{"", start + model.PiUnpriced, "choose another model", `read -r id <<<"$MESSAGE"; andon set $id --model ` + model.PiOther + `; andon resume $id` + works, `answered by other`},
		{"", start + model.PiUnpriced, "give its cost in Pi's models.json", setPrice + `; read -r id <<<"$MESSAGE"; andon resume $id` + works, `answered by unpriced`},
	})
}

func TestAnAgentThatHasNotStoppedYetIsInterruptedOrStoppedAsTheWarningSays(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "stubborn"})
	other := chat.NewTerminal(t, s.Andon, s.Andon.NewSession("claude", "stubborn"))
	for _, each := range []*chat.Terminal{s, other} {
		each.AwaitOutput("thinking")
		each.Cancel()
	}
	harness.AwaitLoggedHint(s.Andon, s.ID, "interrupt it in its terminal")
	harness.AwaitLoggedHint(s.Andon, other.ID, "or stop the session")

	terminal := harness.InTerminal(s.Andon, "attach "+s.ID)
	terminal.AwaitScreen("thinking")
	terminal.Run("send-keys", "C-c")
	s.Andon.MustRun("stop", other.ID)

	s.AwaitTurn(api.OutcomeCancelled)
	assert.Equal(t, api.Ended, other.Get().Status)
}

func TestAMessageArrivesOnceTheInputLineIsBackAsTheHintSays(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "pager"})
	s.AwaitTurn(api.OutcomeCompleted)
	require.Contains(t, s.Andon.Run("send", s.ID, "hello").Stderr, "go back to it in the terminal, then send this again")

	terminal := harness.InTerminal(s.Andon, "attach "+s.ID)
	terminal.AwaitScreen("a long page")
	terminal.Run("send-keys", "q")
	s.Andon.MustRun("send", s.ID, "hello")

	s.AwaitMimicLog("pager", "hello")
}
