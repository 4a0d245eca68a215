// Forms keep what the user typed, buttons act once, and the page reports the true outcome of each request.
import type { Locator, Page } from "@playwright/test";
import type { Escalation, Rule } from "../src/api/types";
import { type Andon, binaries, write } from "./harness/andon";
import { approvalRequest } from "./harness/data";
import { button, card, chat, composer, screen } from "./harness/page";
import { proxyTo } from "./harness/servers";
import { expect, test } from "./harness/test";

async function nextEscalation(andon: Andon): Promise<Escalation> {
  const open = async () =>
    (await andon.json<{ escalations: Escalation[] }>("GET", "/escalations?state=open")).escalations;
  await expect.poll(open).toHaveLength(1);
  return (await open())[0];
}

async function userMessages(andon: Andon, id: string): Promise<string[]> {
  const events = await andon.events(id, "message.created");
  return events.flatMap(({ type, payload }) =>
    type === "message.created" && payload.role === "user" ? payload.text : [],
  );
}

/** Double-clicks, but sends the second click only after the page has changed under the pointer. */
async function slowDoubleClick(page: Page, target: Locator, changed: () => Promise<void>) {
  await target.click();
  await changed();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

test("New session keeps its text until it starts, and never the choice of no worktree", async ({ andon, page }) => {
  const prompt = page.getByLabel("Prompt");
  const worktree = page.getByLabel("Work in a fresh worktree");
  await page.goto(await andon.link("/sessions"));
  await button(page, "New session").click();
  await page.getByLabel("Agent").selectOption("shell");
  await prompt.fill("echo kept");
  await worktree.uncheck();
  for (const leave of [() => page.keyboard.press("Escape"), () => page.mouse.click(10, 400), () => page.reload()]) {
    await leave();
    await button(page, "New session").click();
    await expect.soft(prompt).toHaveValue("echo kept");
    await expect(worktree).toBeChecked();
  }

  await prompt.fill("echo started");
  await worktree.uncheck();
  await button(page, "Start").click();
  await expect(screen(page)).toContainText("started");
  await button(page, "New").click();
  await expect(prompt).toHaveValue("");
  await expect(worktree).toBeChecked();
});

test("New session preselects the default agent, and not the shell", async ({ machine, page }) => {
  const agent = (name: string) => `[agents.${name}]\ncommand = [${JSON.stringify(binaries.acp)}]\nprotocol = "acp"\n`;
  write(machine.configFile, `default_agent = "second"\n${agent("first")}${agent("second")}`);
  await machine.serve();
  await page.goto(await machine.link("/sessions"));
  await button(page, "New session").click();
  await expect(page.getByLabel("Agent")).toHaveValue("second");
});

test("an input method's Enter and Esc do nothing else, as Safari reports them", async ({ andon, page }) => {
  await andon.start({ title: "Other" });
  await page.goto(await andon.link("/sessions?view=table"));
  await expect(page.getByRole("table")).toBeVisible();
  // Synthetic events stand in for Safari, where the composition has ended by the time of its last key.
  const compose = async (field: Locator) => {
    for (const key of ["Enter", "Escape"]) await field.dispatchEvent("keydown", { key, keyCode: 229 });
    await field.pressSequentially("still here");
    await expect(field).toHaveValue("still here");
    await page.keyboard.press("Escape");
  };
  await page.keyboard.press("c");
  await compose(page.getByLabel("Prompt"));
  await page.keyboard.press("ControlOrMeta+k");
  await compose(page.getByRole("combobox", { name: "Jump to" }));
  expect(await andon.sessions()).toHaveLength(1);
});

test("a note on an approval survives a change of tab and a reload", async ({ machine, page }) => {
  const { id } = await machine.standin({ prompt: approvalRequest("make one") });
  await page.goto(await machine.link(`/sessions?session=${id}`));
  const note = chat(page).getByLabel("A note");
  await button(chat(page), "Add a note").click();
  await note.fill("not on a Friday");
  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("tab", { name: "Chat" }).click();
  await expect(note).toHaveValue("not on a Friday");
  await page.reload();
  await expect(note).toHaveValue("not on a Friday");
});

test("a double click removes one rule, and the inbox keeps the keyboard", async ({ machine, page }) => {
  const commands = ["make one", "make two", "make three"];
  await machine.standin({ prompt: commands.map(approvalRequest).join("\n") });
  for (const _ of commands.slice(1)) {
    const { id } = await nextEscalation(machine);
    await machine.request("POST", `/escalations/${id}/respond`, { decision: "approve", always: "repo" });
  }
  await nextEscalation(machine);
  await page.goto(await machine.link("/sessions?view=inbox"));
  const remove = button(card(page, "Rules"), "Remove");
  await expect(remove).toHaveCount(2);

  await slowDoubleClick(page, remove.first(), async () => {
    await expect(remove).toHaveCount(1);
    await expect.soft(page.getByRole("article")).toBeFocused();
    await expect(remove).toBeEnabled();
  });
  await button(page, "Deny").click();
  await expect(page.getByText("Nothing waits for an answer")).toBeVisible();
  expect((await machine.json<{ rules: Rule[] }>("GET", "/rules")).rules).toHaveLength(1);
});

test("a double click resends one message, which says so after a reload", async ({ machine, page }) => {
  const { id } = await machine.standin({ prompt: approvalRequest("make one") });
  await nextEscalation(machine);
  for (const text of ["first", "second"]) await machine.request("POST", `/sessions/${id}/messages`, { text });
  await machine.request("POST", `/sessions/${id}/cancel`);
  await page.goto(await machine.link(`/sessions?session=${id}`));
  const resend = button(page, "Resend");
  await expect(resend).toHaveCount(2);

  await resend.first().dblclick();
  const messages = chat(page).getByRole("article", { name: "Your message" });
  await expect(messages).toHaveCount(4);
  await page.reload();
  await expect(messages.nth(1)).toContainText("Sent again");
  await expect(resend).toHaveCount(1);
  expect((await userMessages(machine, id)).slice(1)).toEqual(["first", "second", "first"]);
});

test("an answer that failed while the core was down leaves no error once it is sent", async ({ machine, page }) => {
  const { id } = await machine.standin({ prompt: approvalRequest("make one") });
  await nextEscalation(machine);
  await page.goto(await machine.link("/sessions?view=inbox"));
  await expect(button(page, "Approve")).toBeEnabled();
  const { host } = new URL(machine.core.url);
  await machine.kill();
  await button(page, "Approve").click();
  await expect(page.getByRole("alert").filter({ hasText: "the core did not answer" })).toBeVisible();

  await machine.serve({ flags: ["--listen", host] });
  await button(page, "Approve").click();
  await expect(page.getByText("Nothing waits for an answer")).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(await machine.events(id, "escalation.closed")).toHaveLength(1);
});

test("a message whose reply is lost counts as sent, and the same words can follow it", async ({
  machine,
  page,
  serve,
}) => {
  const { id } = await machine.standin({});
  let losing = true;
  const proxy = await serve(
    proxyTo(() => machine.core.url, { losesReply: ({ url }) => losing && Boolean(url?.endsWith("/messages")) }),
  );
  await page.goto(await machine.link(`/sessions?session=${id}`, proxy.url));
  await expect(page.getByText("No messages yet")).toBeVisible();
  for (const count of [1, 2]) {
    await composer(page).fill("yes");
    await expect(button(page, "Send")).toBeEnabled();
    await composer(page).press("Enter");
    await expect(chat(page).getByRole("article", { name: "Your message" })).toHaveCount(count);
    await expect(composer(page)).toHaveValue("");
    await expect(page.getByRole("alert")).toHaveCount(0);
    losing = false;
  }
  expect(await userMessages(machine, id)).toEqual(["yes", "yes"]);
});

test("the palette puts Stop above the sessions that are stopped", async ({ andon, page }) => {
  const stopped = await andon.start({ title: "Old" });
  const live = await andon.start({ title: "Current" });
  await andon.request("POST", `/sessions/${stopped.id}/stop`);
  await page.goto(await andon.link(`/sessions?session=${live.id}&tab=logs`));
  await expect(page.getByRole("heading", { name: "Current" })).toBeVisible();
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("combobox", { name: "Jump to" }).fill("stop");
  await expect(page.getByRole("dialog").getByRole("option")).toHaveText([/Stop this session/, /Old/]);
});

test("signing out clears the tab's title", async ({ andon, page }) => {
  const { id } = await andon.start({ title: "Secret plan" });
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(page).toHaveTitle(/Secret plan/);
  await button(page, "Settings").click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page).toHaveTitle("Andon");
});

test("a viewer is offered no key that would answer", async ({ andon, page }) => {
  const { token } = await andon.json<{ token: string }>("POST", "/tokens", { role: "viewer" });
  await page.goto(`${andon.core.url}/sessions?view=inbox`);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Inbox" })).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText("approve");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next in the inbox");
  await expect(page.getByRole("dialog")).not.toContainText("Approve");
});
