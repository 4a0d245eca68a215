import type { EventPage } from "../src/api/types";
import { binaries, write } from "./harness/andon";
import { expect, test } from "./harness/test";

const options = (...labels: string[]) => labels.map((label) => ({ label, description: `about ${label}` }));

/** The input that Claude Code passes to its hook for two questions. The first allows several options. */
const hookInput = {
  hook_event_name: "PermissionRequest",
  tool_name: "AskUserQuestion",
  tool_input: {
    questions: [
      { question: "Which systems?", multiSelect: true, options: options("Linux", "macOS", "Windows") },
      { question: "Which colour?", multiSelect: false, options: options("Red", "Blue") },
    ],
  },
};

test("a question that takes several options is answered only when all are chosen", async ({ machine, page }) => {
  // A stand-in for Claude Code, which runs the hook and prints its reply.
  const command = ["sh", "-c", 'printf %s "$1" | "$0" hook; read _', binaries.andon, JSON.stringify(hookInput)];
  write(machine.configFile, `[agents.claude]\ncommand = ${JSON.stringify(command)}\n`);
  await machine.serve();
  await machine.start({ agent: "claude", title: "Port" });
  await page.goto(await machine.link("/sessions?view=table"));
  await page.getByRole("button", { name: "1 needs you" }).click();

  const inbox = page.getByRole("main");
  await inbox.getByRole("checkbox", { name: "Windows" }).check();
  await inbox.getByRole("checkbox", { name: "Linux" }).check();
  await inbox.getByLabel("Another answer").fill("BSD");
  await inbox.getByRole("button", { name: "Answer", exact: true }).click();
  await inbox.getByRole("button", { name: "Blue" }).click();

  await expect
    .poll(async () => {
      const { events } = await machine.json<EventPage>("GET", "/events?type=escalation.closed");
      return events.map(({ type, payload }) => type === "escalation.closed" && payload.answer?.text);
    })
    .toEqual(["Linux, Windows, BSD", "Blue"]);
});
