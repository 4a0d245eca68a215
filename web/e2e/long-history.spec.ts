import type { Andon } from "./harness/andon";
import { chat, sentMessage } from "./harness/page";
import { expect, test } from "./harness/test";

const ask = `ask ${JSON.stringify({
  sessionId: "only",
  toolCall: { toolCallId: "gate", title: "wait", kind: "execute" },
  options: [{ optionId: "yes", name: "Yes", kind: "allow_once" }],
})}`;

const toolCalls = Array.from({ length: 300 }, (_, n) => {
  const call = { sessionUpdate: "tool_call", toolCallId: `call-${n}`, title: `look ${n}`, status: "completed" };
  return `update ${JSON.stringify(call)}`;
}).join("\n");

async function approveNext(machine: Andon, id: string) {
  await expect.poll(async () => (await machine.session(id)).waiting).toHaveLength(1);
  await machine.run("approve", id);
}

test("a queued message is in the chat after 300 tool calls and a reload, and once it is delivered", async ({
  machine,
  page,
}) => {
  const { id } = await machine.standin({ prompt: [ask, toolCalls, "say All read", ask].join("\n") });
  await expect.poll(async () => (await machine.session(id)).waiting).toHaveLength(1);
  await machine.request("POST", `/sessions/${id}/messages`, { text: "say And the docs" });
  await approveNext(machine, id);
  await expect.poll(async () => (await machine.events(id, "tool.finished")).length).toBeGreaterThanOrEqual(300);

  await page.goto(await machine.link(`/sessions?session=${id}&tab=chat`));
  await expect(chat(page)).toContainText("All read");
  await expect(sentMessage(page, "And the docs")).toContainText("Queued");

  await approveNext(machine, id);
  await expect(sentMessage(page, "And the docs")).toContainText("Delivered");
  await page.reload();
  await expect(sentMessage(page, "And the docs")).toContainText("Delivered");
});

test("searching the log finds what its rows show, however long ago, and new events too", async ({ machine, page }) => {
  const { id } = await machine.standin({ prompt: toolCalls });
  await expect.poll(async () => (await machine.session(id)).finished).toBe(true);
  await page.goto(await machine.link(`/sessions?session=${id}&tab=logs`));
  const search = page.getByRole("searchbox", { name: "Search the events" });
  const rows = page.getByRole("list", { name: "Events, newest first" }).getByRole("listitem");

  await search.fill("worktree Made");
  await expect(rows).toHaveText([/Worktree made on/]);

  await search.fill("Asked to stop");
  await expect(page.getByText("No event matches")).toBeVisible();
  await machine.request("POST", `/sessions/${id}/stop`);
  await expect(rows).toHaveText([/Asked to stop/]);
});
