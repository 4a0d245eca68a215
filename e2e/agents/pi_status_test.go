package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// piDrivingExtension is a user's extension that continues, restarts or prevents a turn, depending on the message.
// It also takes over compaction, which then lasts until the file "compacted" exists.
const piDrivingExtension = `
import { existsSync, rmSync, writeFileSync } from "node:fs";
const until = async (file) => {
  while (!existsSync(file)) await new Promise((wake) => setTimeout(wake, 20));
  rmSync(file);
};
export default function (pi) {
  let order;
  const told = (text) => order === text && !(order = undefined);
  pi.on("input", async ({ text, source }, ctx) => {
    if (source === "extension") return await new Promise((wake) => setTimeout(wake, 200)); // a slow handler
    order = text;
    if (told("swallow")) return { action: "handled" };
    if (told("reword")) {
      pi.sendUserMessage("reworded");
      return { action: "handled" };
    }
    if (told("wake later")) until("wake").then(() => pi.sendUserMessage("woken"));
    if (told("compact later")) until("wake").then(() => ctx.compact());
  });
  pi.on("agent_end", (_, ctx) => {
    if (told("follow up")) pi.sendUserMessage("next step", { deliverAs: "followUp" });
    if (told("compact")) ctx.compact();
  });
  pi.on("agent_settled", (_, ctx) => {
    if (told("restart")) pi.sendUserMessage("next step");
    if (told("trigger")) pi.sendMessage({ customType: "step", content: "next step" }, { triggerTurn: true });
    if (told("compact and go on")) ctx.compact({ onComplete: () => pi.sendUserMessage("next step") });
  });
  pi.on("session_before_compact", async ({ preparation: { firstKeptEntryId, tokensBefore } }) => {
    writeFileSync("compacting", "");
    await until("compacted");
    return { compaction: { summary: "a summary", firstKeptEntryId, tokensBefore } };
  });
}
`

func startPiWithDrivingExtension(t *testing.T) *chat.Pi {
	t.Helper()
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Home+"/.pi/agent/extensions/drive.js", piDrivingExtension)
	return chat.OpenPi(t, a, api.Settings{})
}

// fillContext makes the conversation long enough for Pi to compact it.
func fillContext(c *chat.Pi) {
	c.T.Helper()
	for range 2 {
		c.RunTurn(strings.Repeat("word ", 20_000), model.Say("read"))
	}
}

func awaitCompaction(c *chat.Pi) {
	c.T.Helper()
	c.Andon.Await("a compaction", func() bool { return os.Remove(c.Path("compacting")) == nil })
}

func TestPiWorkIsNotFinishedWhileAnExtensionContinuesIt(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	for _, order := range []string{"follow up", "restart", "trigger", "compact and go on"} {
		compacts := strings.HasPrefix(order, "compact")
		if compacts {
			fillContext(c)
		}
		c.Send(order, model.Say("half"), model.Reply{Hang: true, Text: []string{"whole"}})
		if compacts {
			awaitCompaction(c)
			c.Andon.WriteFile(c.Path("compacted"), "")
		}
		c.Andon.Model.Release()
		c.AwaitTurn(api.OutcomeCompleted)

		events := c.Events("message.created", "turn.finished")
		require.Len(t, c.Events("turn.finished"), c.Turns, order)
		last, _ := events[len(events)-2].Payload.(api.MessageCreated)
		require.Equal(t, "whole", last.Text, "what Pi said last before the turn of %q ended", order)
	}
}

func TestPiMessageThatAnExtensionTakesIsDeliveredOnlyIfARunFollows(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	swallowed := c.AwaitSettled(c.Send("swallow"))
	assert.Equal(t, api.MessageFailed, swallowed.State)
	assert.Contains(t, c.Andon.Run("wait", c.ID).Stderr, "the model never got it")
	assert.Empty(t, c.Events("work.finished"))

	reworded := c.Send("reword", model.Say("done"))
	c.Andon.MustRun("wait", c.ID)
	assert.Equal(t, api.MessageDelivered, c.AwaitSettled(reworded).State)
	assert.Equal(t, []string{"swallow", "reword", "done"}, c.MessageTexts())
}

func TestPiTurnThatAnExtensionStartsIsShownAndCanBeCancelled(t *testing.T) {
	c := startPiWithDrivingExtension(t)
	c.RunTurn("wake later", model.Say("asleep"))

	c.Andon.Model.Script(model.Reply{Hang: true})
	c.Andon.WriteFile(c.Path("wake"), "")
	c.Andon.Model.AwaitHeld()
	assert.False(t, c.AwaitStatus(api.Working).Finished)
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
}

func TestPiIsWorkingWhileAnExtensionCompactsAndAMessageWaitsForThat(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	t.Log("at the end of a turn")
	fillContext(c)
	c.Send("compact", model.Say("done"))
	awaitCompaction(c)
	c.Andon.WriteFile(c.Path("compacted"), "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.NotEmpty(t, c.Events("agent.warned"), "the turn ends after the compaction")

	t.Log("between turns")
	fillContext(c)
	c.RunTurn("compact later", model.Say("done"))
	c.AwaitStatus(api.Idle)
	c.Andon.WriteFile(c.Path("wake"), "")
	awaitCompaction(c)
	c.AwaitStatus(api.Working)
	message := c.Send("meanwhile", model.Say("got it"))
	awaitQueuedInPi(c, message)
	c.Andon.WriteFile(c.Path("compacted"), "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "meanwhile", c.Andon.Model.LastRequest().Last(model.User))
}

func historyFile(c *chat.Pi) string {
	c.T.Helper()
	files := harness.Must(filepath.Glob(filepath.Join(c.Andon.Data, "sessions", c.ID, "*", "history", "*.jsonl")))(c.T)
	require.Len(c.T, files, 1)
	return files[0]
}

func TestPiHistorySurvivesAWriteThatWasCutShortOrTheGapIsReported(t *testing.T) {
	c := chat.StartPi(t)
	c.RunTurn("before", model.Say("one"))
	history := historyFile(c)
	c.Andon.WriteFile(history, c.Andon.ReadFile(history)+`{"type":"message","id":"cut sh`)
	c.RunTurn("after", model.Say("two"))
	c.Stop()
	c.Resume()
	c.RunTurn("resumed", model.Say("three"))
	assert.Equal(t, []string{"before", "after", "resumed"}, c.Andon.Model.LastRequest().Texts(model.User))
	assert.Empty(t, c.Events("agent.warned"))

	c.Stop()
	c.Andon.WriteFile(history, strings.Replace(c.Andon.ReadFile(history), `"text":"one"`, "damaged", 1))
	c.Resume()
	c.AwaitWarning("could not read the earlier part of its conversation")

	c.Stop()
	c.Andon.WriteFile(history, "")
	c.Resume()
	c.AwaitWarning("could not read its earlier conversation")
}
