package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// These tests use the stand-in ACP agent. It treats each line of a message as a command: see package acpstandin.

func acpCost(total float64, currency string) string {
	return fmt.Sprintf(`update {"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":%v,"currency":%q}}`, total, currency)
}

func TestACPUpdatesBecomeEventsInOrder(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(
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
	c.AwaitTurn(api.OutcomeCompleted)

	var types []string
	for _, event := range c.Events("turn", "thinking", "plan", "message.created", "tool") {
		types = append(types, event.Payload.EventType())
	}
	assert.Equal(t, []string{
		"message.created", "turn.started", "thinking.created", "plan.updated", "message.created", "tool.started", "tool.finished", "turn.finished",
	}, types)
	assert.Equal(t, []string{"one piece"}, c.Replies())
	assert.Equal(t, []api.PlanStep{{Text: "Edit", Status: "in_progress"}}, harness.AwaitPayload[api.PlanUpdated](c.Session, 1).Steps)
	started := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	assert.Equal(t, api.ToolStarted{ID: started.ID, Name: "edit", Kind: api.ToolEdit, Title: "a.txt", Input: `{"n":1}`}, started)
	assert.Equal(t, api.ToolFinished{
		ID: started.ID, Outcome: api.OutcomeCompleted, Output: "saved",
		Edits: []api.Edit{{Path: "a.txt", Patch: "--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-a\n+b\n"}},
	}, c.LastTool())
	assert.Equal(t, api.Usage{InputTokens: 15, OutputTokens: 2}, c.Get().Usage, "the cost is unknown")
	assert.Empty(t, c.Warnings())
}

func TestACPToolOutputShowsWhileTheToolRuns(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(`update {"sessionUpdate":"tool_call","toolCallId":"t","title":"make","status":"in_progress",`+
		`"content":[{"type":"content","content":{"type":"text","text":"so far"}}]}`, "wait")
	tool := harness.AwaitPayload[api.ToolStarted](c.Session, 1)
	for delta, err := range c.Andon.Client.Deltas(c.Andon.Context(), c.ID) {
		require.NoError(t, err)
		assert.Equal(t, api.Delta{ID: tool.ID, Kind: api.DeltaTool, Text: "so far"}, delta)
		break
	}
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Equal(t, api.ToolFinished{ID: tool.ID, Outcome: api.OutcomeCancelled, Output: "so far"}, c.LastTool())
}

func TestACPTurnSurvivesHugeLinesInvalidLinesAndFloods(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("huge 70000000", "raw Welcome!", `raw {"method":"session/update","params":7}`, "flood 5000", "say a\u2028b")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{strings.Repeat("x", 5000) + "a\u2028b"}, c.Replies())
	assert.Regexp(t, `(?s)was cut.*Welcome!.*can't be read`, c.Warnings())

	c.Send(`ask {"broken`)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "got ", c.LastReply(), "the request was answered, with no option")
}

func TestACPFailureIsNeverReportedAsSuccess(t *testing.T) {
	c := chat.StartACPStandIn(t)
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
		c.Send(order)
		assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), cause)
	}

	c.Send("say half", "exit")
	now := c.AwaitStatus(api.Ended)
	assert.Contains(t, now.Error, "told to die")
	assert.False(t, now.Finished)
	assert.Equal(t, []string{"half"}, c.Replies())
	c.Resume()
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

func TestACPPermissionCoversOneCallAndItsWholeCommand(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(chat.ACPAskToRun("make"))
	c.Respond(c.AwaitApprovalOf(api.SubjectCommand, "make"), api.Response{Answer: api.Answer{Decision: api.Approve}, Always: api.SessionScope})
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "got selected yes", c.LastReply())

	c.Send(chat.ACPAskToRun("make"), chat.ACPAskToRun("make; rm x"), `update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"failed"}`)
	c.Deny(c.AwaitApprovalOf(api.SubjectCommand, "make; rm x"), "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "got selected no", c.LastReply())
	assert.Equal(t, api.OutcomeDenied, c.LastTool().Outcome)

	c.Send(chat.ACPAsk(`"title":"make","kind":"execute"`, chat.ACPOptions))
	summary := c.AwaitApproval()
	assert.Nil(t, summary.Subject, "a title may leave things out")
	assert.Equal(t, "make", summary.Detail)
	c.Deny(summary, "say heard why")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "heard why", c.LastReply())

	c.Send(chat.ACPAsk(`"title":"make","kind":"execute"`, `{"optionId":"forever","name":"","kind":"allow_always"}`))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "got cancelled", c.LastReply())
	assert.Contains(t, c.Warnings(), "just once")
}

func TestACPWriteAsksOnlyOutsideTheWorktree(t *testing.T) {
	c := chat.StartACPStandIn(t)
	write := func(path string) string {
		return chat.ACPAsk(fmt.Sprintf(`"title":"Write","kind":"edit","content":[{"type":"diff","path":%q,"newText":"new\n"}]`, path), chat.ACPOptions)
	}
	c.Send(write(c.Path("in.txt")), write(c.Andon.Path("out.txt")))
	outside := c.AwaitApprovalOf(api.SubjectWrite, c.Andon.Path("out.txt"))
	assert.Contains(t, outside.Detail, "+new")
	assert.Equal(t, []string{"got selected yes"}, c.Replies())
}

func TestACPCancelWithdrawsAnApprovalAndIsRepeatedUntilTheAgentStops(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(chat.ACPAskToRun("make"), "say went on")
	c.AwaitApproval()
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Equal(t, []string{"got cancelled"}, c.Replies())
	assert.Empty(t, c.Get().Waiting)

	c.Send("deaf", "wait")
	harness.AwaitPayload[api.TurnStarted](c.Session, 2)
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
}

func TestACPSteerStaysInItsTurn(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("say first", "wait")
	c.AwaitStatus(api.Working)
	c.Send("say queued")
	c.Post(api.NewMessage{Text: "say steered", Steer: true})
	c.AwaitTurn(api.OutcomeCompleted)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"first", "steered", "queued"}, c.Replies())
	assert.Len(t, c.AwaitEvents("work.finished", 1), 1)
	for _, message := range c.Snapshot().Messages {
		assert.Equal(t, api.MessageDelivered, message.State, message.Text)
	}
}

func TestACPResumeRepeatsNeitherHistoryNorCost(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(acpCost(9, "EUR"), acpCost(0, "USD"), "say free")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Nil(t, c.Get().Usage.CostUSD)

	c.Send(acpCost(1, "USD"), acpCost(3, "USD"), acpCost(3, "USD"), "say before")
	c.AwaitTurn(api.OutcomeCompleted)
	c.StopAndResume()
	c.Send(acpCost(4, "USD"), "say after")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"free", "before", "after"}, c.Replies())
	assert.Equal(t, new(4.0), c.Get().Usage.CostUSD)
	assert.Empty(t, c.Warnings())

	c.Send(acpCost(0.5, "USD"), "say counting anew")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, new(4.5), c.Get().Usage.CostUSD)
}

func TestACPResumeWarnsIfTheAgentCannotLoadItsHistory(t *testing.T) {
	c := chat.StartACPStandIn(t, "-forgetful")
	c.Send("say hi")
	c.AwaitTurn(api.OutcomeCompleted)
	c.StopAndResume()
	assert.Contains(t, c.Warnings(), "starts without that history")
}

func TestACPModelCanBeChosenAndChangedAndSurvivesAResume(t *testing.T) {
	c := chat.StartACPStandIn(t)
	assert.Equal(t, "small", c.Get().Model)
	assert.Equal(t, []string{"small", "large"}, harness.AwaitPayload[api.ModelsListed](c.Session, 1).Models)
	c.Configure(api.Settings{Model: "large"})
	c.StopAndResume()
	assert.Equal(t, "large", c.Get().Model)

	now := c.Andon.Create(api.NewSession{Agent: "standin", Settings: api.Settings{Model: "vast"}}).AwaitStatus(api.Ended)
	assert.Regexp(t, "can't use the model vast.*\n.*small, large", now.Error)
}
