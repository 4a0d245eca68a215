import type { Page } from "@playwright/test";
import type { Escalation } from "../src/api/types";
import { type Andon, binaries, write } from "./harness/andon";
import { approvalRequest } from "./harness/data";
import { run, say } from "./harness/model";
import { button, card, chat, rail, screen } from "./harness/page";
import { audit, expect, test } from "./harness/test";

const escalationItems = (page: Page) => page.getByRole("main").getByRole("article");

async function waitForEscalations(andon: Andon, count: number) {
  const open = async () =>
    (await andon.json<{ escalations: Escalation[] }>("GET", "/escalations?state=open")).escalations;
  await expect.poll(open).toHaveLength(count);
  return open();
}

/** Starts a script that asks a question, and prints the answer. */
function ask(andon: Andon, title: string, ...question: string[]) {
  return andon.start({
    title,
    command: ["sh", "-c", 'echo "got $("$0" ask "$@")"; read _', binaries.andon, ...question],
  });
}

test("what was asked with no browser open shows in two tabs, and one answer clears both", async ({
  machine,
  model,
  context,
  page,
}) => {
  await machine.serve();
  const tricky = "echo safe\u202e\u200b; true";
  await model.script(run(tricky), run(tricky), run("echo second"), say("Done."));
  const pi = await machine.start({ agent: "pi", title: "Tidy", prompt: "Tidy up" });
  await waitForEscalations(machine, 1);
  const asker = await ask(machine, "Migrate", "Which database?", "--option", "postgres", "--option", "sqlite");
  await waitForEscalations(machine, 2);

  const other = await context.newPage();
  for (const tab of [other, page]) {
    await tab.goto(await machine.link("/sessions?view=table"));
    await button(tab, "2 need you").click();
    await expect(escalationItems(tab)).toHaveText([
      /Tidy.*echo safeU\+202E U\+200B; true/,
      /Migrate.*Which database\?/,
    ]);
  }

  await test.step("a rule answers the same command, and no other, until it is removed", async () => {
    await button(page, "Always allow in this repo").click();
    await expect(escalationItems(other)).toHaveText([/Which database/, /echo second/]);
    expect(await machine.events(pi.id, "tool.allowed")).toHaveLength(1);
    await expect(card(other, "Rules")).toContainText("echo safe");
    await card(other, "Rules").getByRole("button", { name: "Remove" }).click();
    await expect(card(page, "Rules")).toContainText("No rules");
  });

  await test.step("the tab that answers second gets a notice and no error", async () => {
    await other.route("**/respond", async (route) => {
      await button(page, "sqlite").click();
      await waitForEscalations(machine, 1);
      await route.continue();
    });
    await other.getByLabel("Another answer").fill("oracle");
    await button(other, "Answer").click();
    await expect(other.getByText("answered elsewhere")).toBeVisible();
    await expect(other.getByRole("alert")).toHaveCount(0);
    await expect.poll(() => machine.recording(asker.id)).toContain("got sqlite");
  });

  await expect(button(page, "Deny")).toBeEnabled();
  await page.keyboard.press("d");
  for (const tab of [other, page]) {
    await expect(tab.getByText("Nothing waits for an answer")).toBeVisible();
    await expect(card(tab, "Finished")).toContainText("Tidy");
  }
});

test("the inbox works by keyboard, and a key meant for one approval never answers the next", async ({
  machine,
  page,
}) => {
  const { id } = await machine.standin({ prompt: `${approvalRequest("make one")}\n${approvalRequest("make two")}` });
  await waitForEscalations(machine, 1);
  const reporter = await machine.start({
    command: ["sh", "-c", '"$0" report prompting; echo "Go on?"; read _', binaries.andon],
  });
  await waitForEscalations(machine, 2);
  await page.clock.install();
  await page.goto(await machine.link("/sessions?view=table"));
  await expect(page.getByRole("table")).toContainText("1 open");
  await page.keyboard.press("i");
  await expect(escalationItems(page).first()).toBeFocused();
  await expect(button(page, "Approve")).toBeEnabled();

  // The page's clock is paused, so no time passes for the page during the next steps.
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await page.keyboard.press("a");
  await expect(escalationItems(page)).toHaveText([/in its terminal/, /make two/]);
  await page.keyboard.press("j");
  await expect(escalationItems(page).last()).toBeFocused();
  await page.keyboard.press("a");
  await button(page, "Approve").click({ force: true });
  await page.clock.resume();
  await expect(button(page, "Deny")).toBeEnabled();
  await page.keyboard.press("d");
  await expect(escalationItems(page)).toHaveCount(1);
  const closed = await machine.events(id, "escalation.closed");
  expect(closed).toMatchObject([
    { payload: { answer: { decision: "approve" } } },
    { payload: { answer: { decision: "deny" } } },
  ]);

  await button(page, "Answer in the terminal").press("Enter");
  await expect(page).toHaveURL(new RegExp(reporter.id));
  await expect(screen(page)).toContainText("Go on?");
});

test("when the last approval goes, a second key does not answer the one above it", async ({ machine, page }) => {
  const first = await machine.standin({ prompt: approvalRequest("make one") });
  await waitForEscalations(machine, 1);
  await machine.standin({ prompt: approvalRequest("make two") });
  await waitForEscalations(machine, 2);
  await page.clock.install();
  await page.goto(await machine.link("/sessions?view=inbox"));
  await expect(button(page, "Approve").last()).toBeEnabled();
  await page.keyboard.press("j");
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await page.keyboard.press("a");
  await expect(escalationItems(page)).toHaveText([/make one/]);
  await expect(escalationItems(page)).toBeFocused();
  await page.keyboard.press("a");
  await page.clock.resume();
  await button(page, "Deny").click();
  const denied = [{ payload: { answer: { decision: "deny" } } }];
  await expect.poll(() => machine.events(first.id, "escalation.closed")).toMatchObject(denied);
});

test("the dialog closes when an agent asks a question at start-up", async ({ machine, page }) => {
  const command = ["sh", "-c", '"$0" ask "Trust this folder?"', binaries.andon];
  write(machine.configFile, `[agents.wary]\ncommand = ${JSON.stringify(command)}\n`);
  await machine.serve();
  await page.goto(await machine.link("/sessions"));
  await button(page, "New session").click();
  await page.getByLabel("Agent").selectOption("wary");
  await expect(page.getByLabel("Budget")).toBeHidden();
  await page.getByLabel("Prompt").fill("Begin");
  await page.keyboard.press("Enter");
  await card(page, "Escalations").getByRole("button", { name: "Decline" }).click();
  await expect(rail(page)).toContainText("Exited with 1");
});

test("at phone width, approving takes one tap from the chat, another tab or the inbox", async ({ machine, page }) => {
  const long = `make ${"very-long-target ".repeat(12)}last`;
  const { id } = await machine.standin({ prompt: [long, "make two", "make three"].map(approvalRequest).join("\n") });
  await page.setViewportSize({ width: 390, height: 760 });
  const approve = async (command: string) => {
    const request = page.getByRole("article", { name: "Wants to run" }).filter({ hasText: command });
    await expect(request).toBeInViewport({ ratio: 0.99 });
    await request.getByRole("button", { name: "Approve" }).click();
    await expect(request).toBeHidden();
  };
  await page.goto(await machine.link(`/sessions?session=${id}`));
  await approve(long);
  await page.getByRole("tab", { name: "Logs" }).click();
  await approve("make two");
  await button(page, "1 needs you").click();
  await approve("make three");
  await expect.poll(async () => (await machine.session(id)).finished).toBe(true);
});

declare global {
  interface Window {
    notified: Notification[];
  }
}

test("hidden tabs show only one notification, and a click opens the session", async ({ machine, context, page }) => {
  const { id } = await machine.standin({ title: "Build" });
  await context.grantPermissions(["notifications"]);
  await context.addInitScript(() => {
    window.notified = [];
    window.Notification = class extends Notification {
      constructor(title: string, options?: NotificationOptions) {
        super(title, options);
        window.notified.push(this);
      }
    };
  });
  const tabs = [page, await context.newPage()];
  for (const tab of tabs) await tab.goto(await machine.link("/sessions?view=inbox"));
  await button(page, "Notify me").click();
  for (const tab of tabs) {
    await expect(tab.getByText("Connected", { exact: true })).toBeVisible();
    await expect(button(tab, "Notify me")).toBeHidden();
    // A headless browser never hides a tab, so the page is told that it is hidden.
    await tab.evaluate(() => {
      Object.defineProperty(document, "hidden", { value: true });
      document.dispatchEvent(new Event("visibilitychange"));
    });
  }
  const notificationsOf = (tab: Page) =>
    tab.evaluate(() => window.notified.map(({ title, body }) => `${title}: ${body}`));
  const shownText = async () => (await Promise.all(tabs.map(notificationsOf))).flat().sort();

  await machine.json("POST", `/sessions/${id}/messages`, { text: approvalRequest("make all") });
  for (const tab of tabs) await expect(escalationItems(tab)).toHaveCount(1);
  await expect.poll(shownText).toEqual(["Build: Wants to run a command\nmake all"]);
  const [approval] = await waitForEscalations(machine, 1);
  await machine.json("POST", `/escalations/${approval.id}/respond`, { decision: "approve" });
  for (const tab of tabs) await expect(card(tab, "Finished")).toBeVisible();
  await expect
    .poll(shownText)
    .toEqual(["Build: Finished, and ready to review", "Build: Wants to run a command\nmake all"]);

  const notifyingTab = (await notificationsOf(page)).length > 0 ? page : tabs[1];
  await notifyingTab.evaluate(() => window.notified[0].dispatchEvent(new Event("click")));
  await expect(notifyingTab.getByRole("heading", { name: "Build" })).toBeVisible();
});

test("axe finds nothing serious in the chat or the inbox, in either theme", async ({ machine, page }) => {
  const update = (body: object) => `update ${JSON.stringify(body)}`;
  const entries = ["completed", "in_progress", "pending"].map((status) => ({
    content: status,
    status,
    priority: "low",
  }));
  const diff = { type: "diff", path: "main.go", oldText: "// Old.\n", newText: 'print("new")\n' };
  const orders = [
    update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hm." } }),
    update({ sessionUpdate: "plan", entries }),
    update({
      sessionUpdate: "tool_call",
      toolCallId: "e",
      title: "Edit",
      kind: "edit",
      status: "completed",
      content: [diff],
    }),
    "say See [the docs](https://example.invalid) and `code`.\\n\\n- [x] done",
    approvalRequest("make\u200b"),
  ];
  const { id } = await machine.standin({});
  await ask(machine, "Migrate", "Which database?", "--option", "sqlite");
  await machine.start({ base: "no-such-branch" });
  await machine.json("POST", `/sessions/${id}/messages`, { text: orders.join("\n") });
  await page.setViewportSize({ width: 1440, height: 1100 });
  await page.goto(await machine.link(`/sessions?session=${id}`));

  await expect(chat(page).getByRole("button", { name: "Approve" })).toBeVisible();
  await expect(chat(page).getByRole("list", { name: "Plan" })).toContainText("in_progress");
  await expect(rail(page)).toContainText("Which database?");
  await audit(page);
  await page.keyboard.press("Escape"); // The composer has the keyboard.
  await page.keyboard.press("i");
  await expect(escalationItems(page)).toHaveText([/Which database/, /The session failed.*Resume/s, /makeU\+200B/]);
  await audit(page);
});
