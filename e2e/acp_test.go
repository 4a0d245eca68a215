package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// These tests use the stand-in agent of package acpstandin, whose prompts are orders.
func startACPStandIn(t *testing.T, flags ...string) *acpChat {
	t.Helper()
	return openACP(t, harness.Start(t, harness.WithACPStandIn(flags...)), api.NewSession{Agent: "standin"})
}

const acpOptions = `{"optionId":"forever","name":"","kind":"allow_always"},{"optionId":"never","name":"","kind":"reject_always"},` +
	`{"optionId":"no","name":"","kind":"reject_once"},{"optionId":"yes","name":"","kind":"allow_once"}`

func acpAsk(call, options string) string {
	return fmt.Sprintf(`ask {"sessionId":"only","toolCall":{"toolCallId":"t",%s},"options":[%s]}`, call, options)
}

func acpAskToRun(command string) string {
	return acpAsk(fmt.Sprintf(`"title":"Run a thing","kind":"execute","rawInput":{"command":%q}`, command), acpOptions)
}

func acpCost(total float64, currency string) string {
	return fmt.Sprintf(`update {"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":%v,"currency":%q}}`, total, currency)
}

func TestACPUpdatesBecomeEventsInOrder(t *testing.T) {
	c := startACPStandIn(t)
	c.send(
		`update {"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"hm"}}`,
		`update {"sessionUpdate":"plan","entries":[{"content":"Edit","priority":"high","status":"in_progress"}]}`,
		`update {"sessionUpdate":"from_the_future"}`,
		"say one ", "say piece",
		`update {"sessionUpdate":"tool_call","toolCallId":"t","title":"Preparing","kind":"edit"}`,
		`update {"sessionUpdate":"tool_call_update","toolCallId":"t","rawInput":{"n":1},"content":[{"type":"diff","path":"a.txt","oldText":"a\n","newText":"b\n"}]}`,
		`update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed","content":[{"type":"content","content":{"type":"text","text":"saved"}}]}`,
		`update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"}`,
		`result {"stopReason":"end_turn","usage":{"inputTokens":10,"cachedReadTokens":5,"outputTokens":2,"totalTokens":17}}`,
	)
	c.ends(api.OutcomeCompleted)

	var types []string
	for _, event := range c.Events("turn", "thinking", "plan", "message.created", "tool") {
		types = append(types, event.Payload.EventType())
	}
	assert.Equal(t, []string{
		"message.created", "turn.started", "thinking.created", "plan.updated", "message.created", "tool.started", "tool.finished", "turn.finished",
	}, types)
	assert.Equal(t, []string{"one piece"}, c.said())
	assert.Equal(t, []api.PlanStep{{Text: "Edit", Status: "in_progress"}}, harness.AwaitPayload[api.PlanUpdated](c.Session, 1).Steps)
	started := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	assert.Equal(t, api.ToolStarted{ID: started.ID, Name: "edit", Kind: api.ToolEdit, Title: "a.txt", Input: `{"n":1}`}, started)
	assert.Equal(t, api.ToolFinished{
		ID: started.ID, Outcome: api.OutcomeCompleted, Output: "saved",
		Edits: []api.Edit{{Path: "a.txt", Patch: "--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-a\n+b\n"}},
	}, c.lastTool())
	assert.Equal(t, api.Usage{InputTokens: 15, OutputTokens: 2}, c.Now().Usage, "the cost is unknown")
	assert.Empty(t, c.warnings())
}

func TestACPToolOutputShowsWhileTheToolRuns(t *testing.T) {
	c := startACPStandIn(t)
	c.send(`update {"sessionUpdate":"tool_call","toolCallId":"t","title":"make","status":"in_progress",`+
		`"content":[{"type":"content","content":{"type":"text","text":"so far"}}]}`, "wait")
	tool := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	for delta, err := range c.a.Client.Deltas(c.a.Context(), c.ID) {
		require.NoError(t, err)
		assert.Equal(t, api.Delta{ID: tool.ID, Kind: api.DeltaTool, Text: "so far"}, delta)
		break
	}
	c.cancel()
	c.ends(api.OutcomeCancelled)
	assert.Equal(t, api.ToolFinished{ID: tool.ID, Outcome: api.OutcomeCancelled, Output: "so far"}, c.lastTool())
}

func TestACPTurnOutlastsHugeBrokenAndCountlessLines(t *testing.T) {
	c := startACPStandIn(t)
	c.send("huge 70000000", "raw Welcome!", `raw {"method":"session/update","params":7}`, "flood 5000", "say a\u2028b")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, []string{strings.Repeat("x", 5000) + "a\u2028b"}, c.said())
	assert.Regexp(t, `(?s)was cut.*Welcome!.*can't be read`, c.warnings())

	c.send(`ask {"broken`)
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "got ", c.lastSaid(), "the request was answered, with no option")
}

func TestACPFailureNeverReadsAsSuccess(t *testing.T) {
	c := startACPStandIn(t)
	for order, cause := range map[string]string{
		`result {"stopReason":"max_tokens"}`:        "out of tokens",
		`result {"stopReason":"max_turn_requests"}`: "limit of requests",
		`result {"stopReason":"refusal"}`:           "refused",
		`result {"stopReason":"bored"}`:             "bored",
		`result {}`:                                 "reason that we don't know",
		`result {"stopReason":"end_turn"}`:          "without an answer",
		`result {"stopRea`:                          "too long or broken",
		`error {"code":-32603,"message":"Internal error","data":{"details":"overloaded"}}`: "overloaded",
		`error {"code":-32000,"message":"Token expired"}`:                                  "not logged in: Token expired",
	} {
		c.send(order)
		assert.Contains(t, c.ends(api.OutcomeFailed), cause)
	}

	c.send("say half", "exit")
	now := c.AwaitStatus(api.Ended)
	assert.Contains(t, now.Error, "told to die")
	assert.False(t, now.Finished)
	assert.Equal(t, []string{"half"}, c.said())
	c.resume()
}

func TestACPAgentThatCannotStartSaysWhyAndWhatToDo(t *testing.T) {
	for flag, want := range map[string]string{
		"-logged-out": "not logged in: Authentication required\nrun the agent in a terminal and log in",
		"-version=2":  "version 2 of ACP",
		"-no-such":    "flag provided but not defined",
	} {
		now := harness.Start(t, harness.WithACPStandIn(flag)).Create(api.NewSession{Agent: "standin", Prompt: "say hi"}).AwaitStatus(api.Ended)
		assert.Equal(t, api.Failed, now.EndReason)
		assert.Contains(t, now.Error, want)
	}
}

func TestACPPermissionIsForOnceAndForTheWholeCommand(t *testing.T) {
	c := startACPStandIn(t)
	c.send(acpAskToRun("make"))
	c.respond(c.asksFor(api.SubjectCommand, "make"), api.Response{Answer: api.Answer{Decision: api.Approve}, Always: api.SessionScope})
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "got selected yes", c.lastSaid())

	c.send(acpAskToRun("make"), acpAskToRun("make; rm x"), `update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"failed"}`)
	c.deny(c.asksFor(api.SubjectCommand, "make; rm x"), "")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "got selected no", c.lastSaid())
	assert.Equal(t, api.OutcomeDenied, c.lastTool().Outcome)

	c.send(acpAsk(`"title":"make","kind":"execute"`, acpOptions))
	summary := c.asks()
	assert.Nil(t, summary.Subject, "a title may leave things out")
	assert.Equal(t, "make", summary.Detail)
	c.deny(summary, "say heard why")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "heard why", c.lastSaid())

	c.send(acpAsk(`"title":"make","kind":"execute"`, `{"optionId":"forever","name":"","kind":"allow_always"}`))
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "got cancelled", c.lastSaid())
	assert.Contains(t, c.warnings(), "just once")
}

func TestACPWriteAsksOnlyOutsideTheWorktree(t *testing.T) {
	c := startACPStandIn(t)
	write := func(path string) string {
		return acpAsk(fmt.Sprintf(`"title":"Write","kind":"edit","content":[{"type":"diff","path":%q,"newText":"new\n"}]`, path), acpOptions)
	}
	c.send(write(c.Path("in.txt")), write(c.a.Path("out.txt")))
	outside := c.asksFor(api.SubjectWrite, c.a.Path("out.txt"))
	assert.Contains(t, outside.Detail, "+new")
	assert.Equal(t, []string{"got selected yes"}, c.said())
}

func TestACPCancelWithdrawsAnApprovalAndIsRepeatedUntilHeard(t *testing.T) {
	c := startACPStandIn(t)
	c.send(acpAskToRun("make"), "say went on")
	c.asks()
	c.cancel()
	c.ends(api.OutcomeCancelled)
	assert.Equal(t, []string{"got cancelled"}, c.said())
	assert.Empty(t, c.Now().Waiting)

	c.send("deaf", "wait")
	harness.AwaitPayload[api.TurnStarted](c.Session, 2)
	c.cancel()
	c.ends(api.OutcomeCancelled)
}

func TestACPSteerStaysInItsTurn(t *testing.T) {
	c := startACPStandIn(t)
	c.send("say first", "wait")
	c.AwaitStatus(api.Working)
	c.send("say queued")
	c.post(api.NewMessage{Text: "say steered", Steer: true})
	c.ends(api.OutcomeCompleted)
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, []string{"first", "steered", "queued"}, c.said())
	assert.Len(t, c.AwaitEvents("work.finished", 1), 1)
	for _, message := range c.Snapshot().Messages {
		assert.Equal(t, api.MessageDelivered, message.State, message.Text)
	}
}

func TestACPResumeRepeatsNeitherHistoryNorCost(t *testing.T) {
	c := startACPStandIn(t)
	c.send(acpCost(9, "EUR"), acpCost(0, "USD"), "say free")
	c.ends(api.OutcomeCompleted)
	assert.Nil(t, c.Now().Usage.CostUSD)

	c.send(acpCost(1, "USD"), acpCost(3, "USD"), acpCost(3, "USD"), "say before")
	c.ends(api.OutcomeCompleted)
	c.stopAndResume()
	c.send(acpCost(4, "USD"), "say after")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, []string{"free", "before", "after"}, c.said())
	assert.Equal(t, new(4.0), c.Now().Usage.CostUSD)
	assert.Empty(t, c.warnings())

	c.send(acpCost(0.5, "USD"), "say counting anew")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, new(4.5), c.Now().Usage.CostUSD)
}

func TestACPAgentThatCannotLoadSaysSo(t *testing.T) {
	c := startACPStandIn(t, "-forgetful")
	c.send("say hi")
	c.ends(api.OutcomeCompleted)
	c.stopAndResume()
	assert.Contains(t, c.warnings(), "starts without that history")
}

func TestACPModelIsChosenAtStartAndLaterAndLastsAResume(t *testing.T) {
	c := startACPStandIn(t)
	assert.Equal(t, "small", c.Now().Model)
	assert.Equal(t, []string{"small", "large"}, harness.AwaitPayload[api.ModelsListed](c.Session, 1).Models)
	c.configure(api.Settings{Model: "large"})
	c.stopAndResume()
	assert.Equal(t, "large", c.Now().Model)

	now := c.a.Create(api.NewSession{Agent: "standin", Settings: api.Settings{Model: "vast"}}).AwaitStatus(api.Ended)
	assert.Regexp(t, "can't use the model vast.*\n.*small, large", now.Error)
}
