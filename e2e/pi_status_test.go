package e2e_test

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
)

// piDrivingExtension is a user's extension that continues, restarts and prevents turns, as a message tells it to.
// A compaction is its own work, and lasts until the file "compacted" exists.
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

func startPiWithDrivingExtension(t *testing.T) *piChat {
	t.Helper()
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Home+"/.pi/agent/extensions/drive.js", piDrivingExtension)
	return openPi(t, a, api.Settings{})
}

// fillContext gives Pi enough of a conversation to compact.
func (c *piChat) fillContext() {
	c.t.Helper()
	for range 2 {
		c.turn(strings.Repeat("word ", 20_000), model.Say("read"))
	}
}

func (c *piChat) awaitCompaction() {
	c.t.Helper()
	c.a.Await("a compaction", func() bool { return os.Remove(c.Path("compacting")) == nil })
}

func TestPiWorkIsNotFinishedWhileAnExtensionContinuesIt(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	for _, order := range []string{"follow up", "restart", "trigger", "compact and go on"} {
		compacts := strings.HasPrefix(order, "compact")
		if compacts {
			c.fillContext()
		}
		c.send(order, model.Say("half"), model.Reply{Hang: true, Text: []string{"whole"}})
		if compacts {
			c.awaitCompaction()
			c.a.WriteFile(c.Path("compacted"), "")
		}
		c.a.Model.Release()
		c.awaitTurn(api.OutcomeCompleted)

		events := c.Events("message.created", "turn.finished")
		require.Len(t, c.Events("turn.finished"), c.turns, order)
		last, _ := events[len(events)-2].Payload.(api.MessageCreated)
		require.Equal(t, "whole", last.Text, "what Pi said last before the turn of %q ended", order)
	}
}

func TestPiMessageThatAnExtensionTakesIsDeliveredOnlyIfARunFollows(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	swallowed := c.awaitSettled(c.send("swallow"))
	assert.Equal(t, api.MessageFailed, swallowed.State)
	assert.Contains(t, c.a.Run("wait", c.ID).Stderr, "the model never got it")
	assert.Empty(t, c.Events("work.finished"))

	reworded := c.send("reword", model.Say("done"))
	c.a.MustRun("wait", c.ID)
	assert.Equal(t, api.MessageDelivered, c.awaitSettled(reworded).State)
	assert.Equal(t, []string{"swallow", "reword", "done"}, c.texts())
}

func TestPiTurnThatAnExtensionStartsIsShownAndCanBeCancelled(t *testing.T) {
	c := startPiWithDrivingExtension(t)
	c.turn("wake later", model.Say("asleep"))

	c.a.Model.Script(model.Reply{Hang: true})
	c.a.WriteFile(c.Path("wake"), "")
	c.a.Model.AwaitHeld()
	assert.False(t, c.AwaitStatus(api.Working).Finished)
	c.cancel()
	c.awaitTurn(api.OutcomeCancelled)
}

func TestPiIsWorkingWhileAnExtensionCompactsAndAMessageWaitsForThat(t *testing.T) {
	c := startPiWithDrivingExtension(t)

	t.Log("at the end of a turn")
	c.fillContext()
	c.send("compact", model.Say("done"))
	c.awaitCompaction()
	c.a.WriteFile(c.Path("compacted"), "")
	c.awaitTurn(api.OutcomeCompleted)
	assert.NotEmpty(t, c.Events("agent.warned"), "the turn ends after the compaction")

	t.Log("between turns")
	c.fillContext()
	c.turn("compact later", model.Say("done"))
	c.AwaitStatus(api.Idle)
	c.a.WriteFile(c.Path("wake"), "")
	c.awaitCompaction()
	c.AwaitStatus(api.Working)
	message := c.send("meanwhile", model.Say("got it"))
	c.awaitQueuedInPi(message)
	c.a.WriteFile(c.Path("compacted"), "")
	c.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "meanwhile", c.a.Model.LastRequest().Last(model.User))
}

func (c *piChat) historyFile() string {
	c.t.Helper()
	files := got(filepath.Glob(filepath.Join(c.a.Data, "sessions", c.ID, "*", "history", "*.jsonl")))(c.t)
	require.Len(c.t, files, 1)
	return files[0]
}

func (c *piChat) resume() {
	c.t.Helper()
	got(c.a.Client.Resume(c.a.Context(), c.ID))(c.t)
	c.AwaitStatus(api.Idle)
}

func TestPiHistorySurvivesAWriteThatWasCutShortOrTheGapIsReported(t *testing.T) {
	c := startPi(t)
	c.turn("before", model.Say("one"))
	history := c.historyFile()
	c.a.WriteFile(history, c.a.ReadFile(history)+`{"type":"message","id":"cut sh`)
	c.turn("after", model.Say("two"))
	c.Stop()
	c.resume()
	c.turn("resumed", model.Say("three"))
	assert.Equal(t, []string{"before", "after", "resumed"}, c.a.Model.LastRequest().Texts(model.User))
	assert.Empty(t, c.Events("agent.warned"))

	c.Stop()
	c.a.WriteFile(history, strings.Replace(c.a.ReadFile(history), `"text":"one"`, "damaged", 1))
	c.resume()
	c.awaitWarning("could not read the earlier part of its conversation")

	c.Stop()
	c.a.WriteFile(history, "")
	c.resume()
	c.awaitWarning("could not read its earlier conversation")
}
