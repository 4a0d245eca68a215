package agents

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
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiTurnIsShownLiveAndThenLogged(t *testing.T) {
	c := chat.StartPi(t)
	early := c.WatchDeltas()

	c.Send("greet me", model.Reply{Thinking: "a greeting, then", Text: []string{"Hel", "lo"}, Hold: true, Rest: []string{"\u2028there"}})
	early(api.DeltaMessage, "Hello")
	c.WatchDeltas()(api.DeltaMessage, "Hello") // A viewer who joins late gets the text so far.
	c.AwaitStatus(api.Working)
	c.Andon.Model.Release()
	c.AwaitTurn(api.OutcomeCompleted)

	assert.Equal(t, []string{"greet me", "Hello\u2028there"}, c.MessageTexts())
	assert.Equal(t, "a greeting, then", harness.AwaitPayload[api.ThinkingCreated](c.Session, 1).Text)
	now := c.AwaitStatus(api.Idle)
	assert.False(t, now.StatusGuessed)
	assert.Equal(t, [2]int64{1000, 100}, [2]int64{now.Usage.InputTokens, now.Usage.OutputTokens})
	assert.InDelta(t, model.PiReplyUSD, now.Usage.Cost(), 1e-9)

	const slow = "echo first; until [ -e go ]; do sleep 0.05; done; echo second; exit 3"
	c.Send("run it", chat.PiBash(slow), model.Say("it failed"))
	c.Respond(c.AwaitOpen(api.Approval), api.Approve, "", "")
	early(api.DeltaTool, "first\n")
	c.Andon.WriteFile(c.Path("go"), "")
	c.AwaitTurn(api.OutcomeCompleted)

	tool := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	assert.Equal(t, []any{"bash", api.ToolCommand, slow}, []any{tool.Name, tool.Kind, tool.Title})
	assert.Equal(t, tool.ID, c.LastTool().ID)
	assert.Equal(t, api.OutcomeFailed, c.LastTool().Outcome)
	assert.Contains(t, c.LastTool().Output, "first\nsecond\n")
}

func TestPiTakesEveryMessageAsText(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Home+"/.pi/agent/prompts/review.md", "the template's text")
	a.Model.Reply("first")
	c := chat.NewPi(t, a, a.NewSession("pi", "--help @README.md"))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "--help @README.md", a.Model.LastRequest().Last(model.User))

	for _, text := range []string{"!touch ran", "!!touch ran", "a\u2028b\r\n\"c\" \\", strings.Repeat("long ", 40_000)} {
		c.RunTurn(text, model.Say("ok"))
		assert.Equal(t, text, a.Model.LastRequest().Last(model.User))
	}
	assert.NoFileExists(t, c.Path("ran"))
	for _, text := range []string{"/review", "/mcp"} {
		c.RunTurn(text, model.Say("ok"))
		assert.Equal(t, " "+text, a.Model.LastRequest().Last(model.User))
	}
}

func TestPiQueuesSteersAndCancels(t *testing.T) {
	c := chat.StartPi(t)
	m := c.Andon.Model

	t.Log("a queued message gets its own turn, and a steering message joins the current turn")
	c.Send("one", model.Held("a", "b"), model.Say("steered"), model.Say("second"))
	m.AwaitHeld()
	c.Send("two")
	steer := c.Steer("turn left")
	awaitQueuedInPi(c, steer)
	m.Release()
	c.AwaitTurn(api.OutcomeCompleted)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"one", "turn left", "two"}, m.LastRequest().Texts(model.User))
	assert.Equal(t, api.MessageDelivered, c.AwaitSettled(steer).State)
	assert.Len(t, c.Events("turn.started"), 2)

	t.Log("a cancel keeps the text so far, and fails the messages that were waiting")
	c.Send("three", model.Held("half", " never"))
	c.WatchDeltas()(api.DeltaMessage, "half")
	queued := c.Send("dropped")
	steer = c.Steer("cleared")
	awaitQueuedInPi(c, steer)
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Contains(t, c.MessageTexts(), "half")
	assert.Equal(t, api.MessageFailed, c.AwaitSettled(queued).State)
	assert.Equal(t, api.MessageFailed, c.AwaitSettled(steer).State)

	t.Log("a steer with no turn to join starts one")
	m.Reply("late")
	c.Steer("too late")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"one", "turn left", "two", "three", "too late"}, m.LastRequest().Texts(model.User))

	t.Log("a cancel withdraws an approval")
	c.Send("four", chat.PiBash("touch ran"))
	c.AwaitOpen(api.Approval)
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Empty(t, c.AwaitStatus(api.Idle).Waiting)
	assert.Equal(t, api.OutcomeCancelled, c.LastTool().Outcome)
	assert.NoFileExists(t, c.Path("ran"))

	t.Log("a cancel ends a running tool")
	c.Send("five", chat.PiBash("echo $$ > tool.pid; exec sleep 600"))
	c.Respond(c.AwaitOpen(api.Approval), api.Approve, "", "")
	tool := c.AwaitPID("tool.pid")
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Equal(t, api.OutcomeCancelled, c.LastTool().Outcome)
	c.Andon.Await("the tool to end", func() bool { return syscall.Kill(tool, 0) != nil })
}

// awaitQueuedInPi waits until Pi has read a steering message. No event shows that, so it waits
// for the response to a later request, which is written to the same pipe.
func awaitQueuedInPi(c *chat.Pi, steer api.Message) {
	c.T.Helper()
	for range 2 { // The first request can overtake the message.
		lists := len(c.Events("models.listed"))
		c.Configure(api.Settings{Model: model.PiPriced})
		c.AwaitEvents("models.listed", lists+1)
	}
	require.Contains(c.T, c.Snapshot().Messages, steer, "it is not delivered until the model has it")
}

func TestPiGetsEachSteerOnceEvenAsATurnEnds(t *testing.T) {
	c := chat.StartPi(t)
	c.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })

	var sent []string
	for i := range 20 {
		sent = append(sent, fmt.Sprint("steer ", i))
		require.Equal(t, api.MessageDelivered, c.AwaitSettled(c.Steer(sent[i])).State)
	}
	c.Andon.MustRun("wait", c.ID)

	assert.Equal(t, sent, c.Andon.Model.LastRequest().Texts(model.User))
}

func TestPiModelErrorIsNeverASuccess(t *testing.T) {
	c := chat.StartPi(t, harness.WithConfig("stall_after_seconds = 1"))
	m := c.Andon.Model

	c.RunTurn("limited", model.Fail(http.StatusTooManyRequests, "slow down"), model.Say("recovered"))
	assert.Contains(t, harness.AwaitPayload[api.TurnRetrying](c.Session, 1).Error, "slow down")

	m.Otherwise(func(model.Request) model.Reply { return model.Fail(http.StatusInternalServerError, "on fire") })
	c.Send("broken")
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "on fire")
	assert.Len(t, c.Events("turn.retrying"), 1+3)
	assert.Contains(t, c.AwaitAlert(api.CauseFailed).Detail, "on fire")
	assert.Equal(t, 1, c.Andon.Run("wait", c.ID).Code)

	c.Send("signed out", model.Fail(http.StatusUnauthorized, "bad key"))
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "bad key")

	c.Send("hanging", model.Reply{Hang: true, Text: []string{"at last"}})
	m.AwaitHeld()
	c.AwaitAlert(api.CauseStalled)
	wait := c.Andon.Spawn(c.Andon.Command("wait", c.ID))
	m.Release()
	assert.Zero(t, wait.Wait().Code)
	assert.Contains(t, c.MessageTexts(), "at last")
	assert.Empty(t, c.Get().Waiting)
}

func TestPiSendThenWaitEndsWithThatTurn(t *testing.T) {
	c := chat.StartPi(t)
	c.RunTurn("earlier", model.Say("done"))

	c.Andon.Model.Script(model.Reply{Hang: true, Text: []string{"later done"}})
	c.Andon.MustRun("send", c.ID, "later")
	assert.Equal(t, 124, c.Andon.Run("wait", "--timeout=300ms", c.ID).Code)
	c.Andon.Model.Release()
	c.Andon.MustRun("wait", c.ID)

	assert.Equal(t, []string{"earlier", "done", "later", "later done"}, c.MessageTexts())
}

func TestPiCompactsAFullConversationAndGoesOn(t *testing.T) {
	c := chat.StartPi(t)
	long := strings.Repeat("word ", 30_000)
	c.RunTurn(long, model.Say("one"))

	c.RunTurn(long, model.Reply{Text: []string{"two"}, Usage: model.Usage{Input: 127_000, Output: 1}})
	c.AwaitWarning("compacted")
	c.RunTurn("more", model.Say("three"))

	assert.True(t, c.Andon.Model.LastRequest().Has(model.SideText), "the model has the summary")
	assert.Greater(t, c.Get().Usage.InputTokens, int64(1000+127_000+1000), "the summary's tokens count")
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
	c := chat.OpenPi(t, a, api.Settings{Model: "keyless/m"})
	message := c.Send("hello")
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "No API key")
	assert.Equal(t, api.MessageFailed, c.AwaitSettled(message).State)
	c.AwaitAlert(api.CauseFailed)
}

// piStandIn is a script that speaks just enough of Pi's protocol to write invalid lines, which real Pi never does.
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

	c := chat.NewPi(t, a, a.NewSession("pi", "go"))
	c.AwaitTurn(api.OutcomeCompleted)

	assert.Equal(t, []string{"go", "a\u2028b"}, c.MessageTexts())
	assert.Equal(t, api.OutcomeFailed, c.LastTool().Outcome)
	for _, warning := range []string{"a line of 70000058 bytes, which was cut", "not JSON", "hologram"} {
		c.AwaitWarning(warning)
	}
}
