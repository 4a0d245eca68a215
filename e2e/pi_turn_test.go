package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func TestPiTurnIsShownLiveAndThenLogged(t *testing.T) {
	c := startPi(t)
	early := c.watch()

	c.send("greet me", model.Reply{Thinking: "a greeting, then", Text: []string{"Hel", "lo"}, Hold: true, Rest: []string{"\u2028there"}})
	early(api.DeltaMessage, "Hello")
	c.watch()(api.DeltaMessage, "Hello") // a late joiner
	c.AwaitStatus(api.Working)
	c.a.Model.Release()
	c.awaitTurn(api.OutcomeCompleted)

	assert.Equal(t, []string{"greet me", "Hello\u2028there"}, c.texts())
	assert.Equal(t, "a greeting, then", harness.AwaitPayload[api.ThinkingCreated](c.Session, 1).Text)
	now := c.AwaitStatus(api.Idle)
	assert.False(t, now.StatusGuessed)
	assert.Equal(t, [2]int64{1000, 100}, [2]int64{now.Usage.InputTokens, now.Usage.OutputTokens})
	assert.InDelta(t, model.PiReplyUSD, now.Usage.Cost(), 1e-9)

	const slow = "echo first; until [ -e go ]; do sleep 0.05; done; echo second; exit 3"
	c.send("run it", piBash(slow), model.Say("it failed"))
	c.respond(c.awaitOpen(api.Approval), api.Approve, "", "")
	early(api.DeltaTool, "first\n")
	c.a.WriteFile(c.Path("go"), "")
	c.awaitTurn(api.OutcomeCompleted)

	tool := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	assert.Equal(t, []any{"bash", api.ToolCommand, slow}, []any{tool.Name, tool.Kind, tool.Title})
	assert.Equal(t, tool.ID, c.lastTool().ID)
	assert.Equal(t, api.OutcomeFailed, c.lastTool().Outcome)
	assert.Contains(t, c.lastTool().Output, "first\nsecond\n")
}

func TestPiTakesEveryMessageAsText(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Home+"/.pi/agent/prompts/review.md", "the template's text")
	a.Model.Reply("first")
	c := &piChat{Session: a.NewSession("pi", "--help @README.md"), a: a, t: t}
	c.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "--help @README.md", a.Model.LastRequest().Last(model.User))

	for _, text := range []string{"!touch ran", "!!touch ran", "a\u2028b\r\n\"c\" \\", strings.Repeat("long ", 40_000)} {
		c.turn(text, model.Say("ok"))
		assert.Equal(t, text, a.Model.LastRequest().Last(model.User))
	}
	assert.NoFileExists(t, c.Path("ran"))
	for _, text := range []string{"/review", "/mcp"} {
		c.turn(text, model.Say("ok"))
		assert.Equal(t, " "+text, a.Model.LastRequest().Last(model.User))
	}
}

func TestPiQueuesSteersAndCancels(t *testing.T) {
	c := startPi(t)
	m := c.a.Model

	t.Log("a queued message gets a turn of its own, and a steer passes it and joins this one")
	c.send("one", model.Held("a", "b"), model.Say("steered"), model.Say("second"))
	m.AwaitHeld()
	c.send("two")
	steer := c.steer("turn left")
	c.awaitQueuedInPi(steer)
	m.Release()
	c.awaitTurn(api.OutcomeCompleted)
	c.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"one", "turn left", "two"}, m.LastRequest().Texts(model.User))
	assert.Equal(t, api.MessageDelivered, c.awaitSettled(steer).State)
	assert.Len(t, c.Events("turn.started"), 2)

	t.Log("a cancel keeps what was written, and takes back what was waiting")
	c.send("three", model.Held("half", " never"))
	c.watch()(api.DeltaMessage, "half")
	queued, steer := c.send("dropped"), c.steer("cleared")
	c.awaitQueuedInPi(steer)
	c.cancel()
	c.awaitTurn(api.OutcomeCancelled)
	assert.Contains(t, c.texts(), "half")
	assert.Equal(t, api.MessageFailed, c.awaitSettled(queued).State)
	assert.Equal(t, api.MessageFailed, c.awaitSettled(steer).State)

	t.Log("a steer with no turn to join starts one")
	m.Reply("late")
	c.steer("too late")
	c.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"one", "turn left", "two", "three", "too late"}, m.LastRequest().Texts(model.User))

	t.Log("a cancel withdraws an approval")
	c.send("four", piBash("touch ran"))
	c.awaitOpen(api.Approval)
	c.cancel()
	c.awaitTurn(api.OutcomeCancelled)
	assert.Empty(t, c.AwaitStatus(api.Idle).Waiting)
	assert.Equal(t, api.OutcomeCancelled, c.lastTool().Outcome)
	assert.NoFileExists(t, c.Path("ran"))

	t.Log("a cancel ends a running tool")
	c.send("five", piBash("echo $$ > tool.pid; exec sleep 600"))
	c.respond(c.awaitOpen(api.Approval), api.Approve, "", "")
	tool := c.awaitPID("tool.pid")
	c.cancel()
	c.awaitTurn(api.OutcomeCancelled)
	assert.Equal(t, api.OutcomeCancelled, c.lastTool().Outcome)
	c.a.Await("the tool to end", func() bool { return syscall.Kill(tool, 0) != nil })
}

// awaitQueuedInPi waits until Pi has read a steer. Nothing shows that, so it
// waits for the answer to a later request, which goes down the same pipe.
func (c *piChat) awaitQueuedInPi(steer api.Message) {
	c.t.Helper()
	for range 2 { // The first can overtake it.
		lists := len(c.Events("models.listed"))
		c.configure(api.Settings{Model: model.PiPriced})
		c.AwaitEvents("models.listed", lists+1)
	}
	require.Contains(c.t, c.Snapshot().Messages, steer, "it is not delivered until the model has it")
}

func TestPiGetsEachSteerOnceHoweverItFallsOnATurnsEnd(t *testing.T) {
	c := startPi(t)
	c.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })

	var sent []string
	for i := range 20 {
		sent = append(sent, fmt.Sprint("steer ", i))
		require.Equal(t, api.MessageDelivered, c.awaitSettled(c.steer(sent[i])).State)
	}
	c.a.MustRun("wait", c.ID)

	assert.Equal(t, sent, c.a.Model.LastRequest().Texts(model.User))
}

func TestPiModelErrorIsNeverASuccess(t *testing.T) {
	c := startPi(t, harness.WithConfig("stall_after_seconds = 1"))
	m := c.a.Model

	c.turn("limited", model.Fail(http.StatusTooManyRequests, "slow down"), model.Say("recovered"))
	assert.Contains(t, harness.AwaitPayload[api.TurnRetrying](c.Session, 1).Error, "slow down")

	m.Otherwise(func(model.Request) model.Reply { return model.Fail(http.StatusInternalServerError, "on fire") })
	c.send("broken")
	assert.Contains(t, c.awaitTurn(api.OutcomeFailed), "on fire")
	assert.Len(t, c.Events("turn.retrying"), 1+3)
	assert.Contains(t, c.awaitAlert(api.CauseFailed).Detail, "on fire")
	assert.Equal(t, 1, c.a.Run("wait", c.ID).Code)

	c.send("signed out", model.Fail(http.StatusUnauthorized, "bad key"))
	assert.Contains(t, c.awaitTurn(api.OutcomeFailed), "bad key")

	c.send("hanging", model.Reply{Hang: true, Text: []string{"at last"}})
	m.AwaitHeld()
	c.awaitAlert(api.CauseStalled)
	wait := c.a.Spawn(c.a.Command("wait", c.ID))
	m.Release()
	assert.Zero(t, wait.Wait().Code)
	assert.Contains(t, c.texts(), "at last")
	assert.Empty(t, c.Now().Waiting)
}

func TestPiSendThenWaitEndsWithThatTurn(t *testing.T) {
	c := startPi(t)
	c.turn("earlier", model.Say("done"))

	c.a.Model.Script(model.Reply{Hang: true, Text: []string{"later done"}})
	c.a.MustRun("send", c.ID, "later")
	assert.Equal(t, 124, c.a.Run("wait", "--timeout=300ms", c.ID).Code)
	c.a.Model.Release()
	c.a.MustRun("wait", c.ID)

	assert.Equal(t, []string{"earlier", "done", "later", "later done"}, c.texts())
}

func TestPiCompactsAFullConversationAndGoesOn(t *testing.T) {
	c := startPi(t)
	long := strings.Repeat("word ", 30_000)
	c.turn(long, model.Say("one"))

	c.turn(long, model.Reply{Text: []string{"two"}, Usage: model.Usage{Input: 127_000, Output: 1}})
	c.awaitWarning("compacted")
	c.turn("more", model.Say("three"))

	assert.True(t, c.a.Model.LastRequest().Has(model.SideText), "the model has the summary")
	assert.Greater(t, c.Now().Usage.InputTokens, int64(1000+127_000+1000), "the summary's tokens count")
}

func TestPiWithNoLoginSaysSo(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	require.NoError(t, os.RemoveAll(a.Home+"/.pi"))

	s := a.Create(api.NewSession{Agent: "pi", Prompt: "hello"})
	ended := s.AwaitStatus(api.Ended)
	assert.Equal(t, api.Failed, ended.EndReason)
	assert.Contains(t, ended.Error, "not logged in")
	assert.Equal(t, api.MessageFailed, s.Snapshot().Messages[0].State)

	t.Log("with a model that it knows, and no key for it")
	a.WriteFile(a.Home+"/.pi/agent/models.json",
		`{"providers":{"keyless":{"baseUrl":"`+a.Model.URL+`","api":"openai-completions","models":[{"id":"m"}]}}}`)
	c := openPi(t, a, api.Settings{Model: "keyless/m"})
	message := c.send("hello")
	assert.Contains(t, c.awaitTurn(api.OutcomeFailed), "No API key")
	assert.Equal(t, api.MessageFailed, c.awaitSettled(message).State)
	c.awaitAlert(api.CauseFailed)
}

// piStandIn speaks just enough of Pi's protocol to write lines that real Pi can't be made to.
const piStandIn = `
respond() { printf '{"id":"%s","type":"response","success":true,"data":%s}\n' "$id" "$1"; }
huge() { printf '%s' "$1"; head -c "$2" /dev/zero | tr '\0' x; echo '"}'; }
while read -r line; do
	id=${line#*'"id":"'} id=${id%%'"'*}
	case $line in
	*get_state*) respond '{"model":{"provider":"stand-in","id":"m"}}' ;;
	*get_available_models*) respond '{"models":[]}' ;;
	*prompt*)
		respond '{"disposition":"started"}'
		echo '{"type":"tool_execution_start","toolCallId":"t","toolName":"read","args":7}'
		huge '{"type":"tool_execution_end","toolCallId":"t","result":"' 70000000
		printf 'not JSON \377\n{"type":\n\n[1]\n{"type":"from_the_future"}\n'
		huge '{"type":"extension_ui_request","id":"huge","method":"input","title":"' 9000000
		read -r answer && [[ $answer == *'"huge","cancelled":true'* ]] || exit 1
		echo '{"type":"extension_ui_request","id":"new","method":"hologram"}'
		read -r answer && [[ $answer == *'"new","cancelled":true'* ]] || exit 1
		printf '{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"a\342\200\250b"}]}}\r\n'
		echo '{"type":"agent_settled"}'
		;;
	esac
done
`

func TestPiStandInsHugeAndBrokenLinesDoNotStopATurn(t *testing.T) {
	a := harness.Install(t)
	a.WriteFile(a.Path("stand-in"), piStandIn)
	a.WriteFile(a.Config, fmt.Sprintf("[agents.pi]\ncommand = ['bash', %q]", a.Path("stand-in")))
	a.Restart()

	c := &piChat{Session: a.NewSession("pi", "go"), a: a, t: t}
	c.awaitTurn(api.OutcomeCompleted)

	assert.Equal(t, []string{"go", "a\u2028b"}, c.texts())
	assert.Equal(t, api.OutcomeFailed, c.lastTool().Outcome)
	for _, warning := range []string{"a line of 70000058 bytes, which was cut", "not JSON", "hologram"} {
		c.awaitWarning(warning)
	}
}
