import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { write } from "./harness/andon";
import { run, say } from "./harness/model";
import { card, changes, chat, composer, enterLine, rail, screen, sentMessage } from "./harness/page";
import { expect, test } from "./harness/test";

const tool = (page: Page, name: string) => chat(page).getByRole("article", { name });

async function send(page: Page, text: string) {
  await composer(page).fill(text);
  await composer(page).press("Enter");
  await expect(composer(page)).toHaveValue("");
}

test("Pi is driven from the browser, and kill -9 in the middle of a turn loses nothing", async ({
  machine,
  model,
  page,
}) => {
  await machine.serve();
  await page.goto(await machine.link("/sessions"));
  const append = "echo 'Open on Sundays' >> README.md; echo half$((1+1)); until [ -e ~/go ]; do sleep 0.05; done";

  await test.step("a prompt starts it, and an approved command edits a file", async () => {
    const edit = { name: "edit", input: { path: "README.md", edits: [{ oldText: "# Shop", newText: "# Store" }] } };
    await model.script(
      { thinking: "The readme needs the hours.", ...run(append) },
      { tools: [edit] },
      run("rm README.md"),
    );
    await page.getByRole("button", { name: "New session" }).click();
    await page.getByLabel("Agent").selectOption("pi");
    await page.getByLabel("Budget in USD").fill("5");
    await page.getByLabel("Prompt").fill("Add the opening hours");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("tab")).toHaveText(["Chat", "Terminal", "Logs", "Diff"]);
    await expect(sentMessage(page, "Add the opening hours")).toContainText("Delivered");
    await expect(rail(page)).toContainText("Wants to run a command");
    await expect(page).toHaveTitle(/^\(1\)/);
    await expect(card(page, "Escalations")).toContainText(append);
    await expect(chat(page)).not.toContainText("needs the hours");
    await chat(page).getByRole("button", { name: "Thought" }).click();
    await expect(chat(page)).toContainText("needs the hours");

    await chat(page).getByRole("button", { name: "Approve" }).click();
    await expect(tool(page, "bash echo")).toContainText(/Running.*half2/);
    write(join(machine.home, "go"), "");
    await expect(tool(page, "bash echo")).toContainText(/Approved.*Done.*half2/);
    await expect(tool(page, "edit README.md")).toContainText(/−# Shop.*\+# Store/);
  });
  const [{ id, worktree }] = await machine.sessions();
  const readme = join(worktree?.path ?? "", "README.md");

  await test.step("a denied command does not run, and the model gets the reason", async () => {
    await model.script({ text: ["I'll **keep** it,"], hold: true, rest: [" as you wish."] });
    await card(page, "Escalations").getByRole("button", { name: "Add a note" }).click();
    await page.keyboard.type("We need that file");
    await card(page, "Escalations").getByRole("button", { name: "Deny" }).click();
    await expect(tool(page, "bash rm")).toContainText("Denied: We need that file");
    await expect(chat(page).locator("strong")).toHaveText("keep");
    expect(await model.lastConversation()).toContain("We need that file");
    expect(existsSync(readme)).toBe(true);
  });

  await test.step("the turn ends while the core is dead, and the page shows it once", async () => {
    const { host } = new URL(machine.core.url);
    await machine.kill();
    await composer(page).fill("Now write an essay");
    await composer(page).press("Enter");
    await expect(page.getByText("The message may not have been sent")).toBeVisible();
    await model.release();
    await machine.serve({ flags: ["--listen", host] });
    await expect(chat(page).getByRole("article", { name: "Reply" })).toHaveText(["I'll keep it, as you wish."]);
    await expect(rail(page)).toContainText("idle");
    await expect(page.getByRole("main")).toContainText("4.4K tokens · $0.02 of $5.00");
    await expect(page.getByRole("banner")).toContainText("$0.02 in all");
  });

  await test.step("a cancel ends the turn and drops the queue, which can be sent again", async () => {
    await model.script({ text: ["Once upon a time"], hold: true }, say("Here is a poem."));
    await composer(page).press("Enter");
    await expect(chat(page)).toContainText("Once upon a time");
    await send(page, "And a poem");
    await expect(sentMessage(page, "And a poem")).toContainText("Queued");
    await page.getByRole("button", { name: "Interrupt" }).click();
    await expect(chat(page)).toContainText("The turn was interrupted");
    await expect(sentMessage(page, "And a poem")).toContainText("Not delivered");
    await page.getByRole("button", { name: "Resend" }).click();
    await expect(chat(page)).toContainText("Here is a poem.");
    await expect(sentMessage(page, "Now write an essay")).toHaveCount(1);
  });

  await test.step("a message steers a turn", async () => {
    await model.script({ text: ["In prose,"], hold: true }, say("In verse, then."));
    await send(page, "Sum it up");
    await expect(chat(page)).toContainText("In prose,");
    await composer(page).fill("Make it rhyme");
    await page.getByRole("button", { name: "Steer" }).click();
    await expect(sentMessage(page, "Make it rhyme")).toContainText("to steer");
    await model.release();
    await expect(chat(page)).toContainText("In verse, then.");
    await expect(sentMessage(page, "Make it rhyme")).toContainText("Delivered");
  });

  await test.step("the diff has the work, the terminal is a shell, and the draft waits", async () => {
    await page.getByLabel("Model").selectOption("scripted/other");
    await expect.poll(async () => (await machine.session(id)).model).toBe("scripted/other");
    await composer(page).pressSequentially("Two");
    await composer(page).press("Shift+Enter");
    await composer(page).dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await page.getByRole("tab", { name: "Diff" }).click();
    await expect(changes(page)).toContainText(/\+# Store.*\+Open on Sundays/);
    await page.keyboard.press("Control+Backquote");
    await expect(screen(page)).toContainText(/[$#]/);
    await enterLine(page, "cat README.md");
    await expect(screen(page)).toContainText("Open on Sundays");
    await page.reload();
    await page.getByRole("tab", { name: "Chat" }).click();
    await expect(composer(page)).toHaveValue("Two\n");
    await expect(chat(page)).toContainText("In verse, then.");
  });
  expect(readFileSync(readme, "utf8")).toBe("# Store\nOpen on Sundays\n");
});

test("a reply is only ever text, and a turn that fails or overspends says why", async ({
  machine,
  model,
  serve,
  page,
}) => {
  const fetched: string[] = [];
  const mock = await serve((request, response) => response.end(String(fetched.push(request.url ?? ""))));
  const reply = [
    `<img src="${mock.url}/tag.png"><script>document.title = "ran"</script>`,
    `[script](javascript:alert(1)), [relative](/api/shutdown), [docs](${mock.url}/docs), ![chart](${mock.url}/chart.png)`,
    '````constructor" onload="x\n```\n<b>inner</b>\n````',
    "| Name | Price |\n|---|---|\n| Tea | 3 |",
    "```go\nfunc unclosed() {",
  ];
  await machine.serve();
  await model.script(say(reply.join("\n\n")), { status: 400, error: "the model is unwell" }, run("true"));
  const { id } = await machine.start({ agent: "pi", prompt: "Show me", budget_usd: 0.005 });
  await page.goto(await machine.link(`/sessions?session=${id}`));

  const shown = chat(page).getByRole("article", { name: "Reply" });
  await expect(shown.locator("pre")).toHaveText(["```\n<b>inner</b>", "func unclosed() {"]);
  await expect(shown).toContainText('<script>document.title = "ran"</script>');
  await expect(shown.getByRole("cell")).toHaveText(["Tea", "3"]);
  await expect(shown.locator("a")).toHaveText(["docs", "[image: chart]"]);
  await expect(shown.locator("img, script, b, [onload]")).toHaveCount(0);

  await send(page, "Again");
  await expect(chat(page)).toContainText(/The turn failed.*the model is unwell/);
  await card(page, "Escalations").getByRole("button", { name: "Dismiss" }).click();
  await expect(rail(page)).toContainText("turn failed");

  await send(page, "Spend");
  await expect(card(page, "Escalations").getByRole("button", { name: "Raise the budget" })).toBeVisible();
  await expect(chat(page)).toContainText(/The budget stopped the turn.*of its budget/);
  await card(page, "Escalations").getByRole("button", { name: "Dismiss" }).click();
  await expect(rail(page)).toContainText("over budget");
  await page.getByRole("status").getByRole("button", { name: "Raise the budget" }).click();
  await page.getByLabel("Budget in USD").fill("2");
  await page.getByRole("combobox", { name: "Approvals" }).selectOption("auto");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(card(page, "Escalations")).toContainText("None open");
  await model.script(run("echo unasked"), say("Done."));
  await send(page, "Go on");
  await expect(tool(page, "bash echo unasked")).toContainText("Approved automatically");
  await page.getByRole("button", { name: "Session actions" }).click();
  await page.getByRole("menuitem", { name: "Approvals and budget" }).click();
  await page.getByLabel("Budget in USD").clear();
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(async () => (await machine.session(id)).budget_usd).toBeUndefined();
  expect(fetched).toEqual([]);
});

test("10,000 messages from a stand-in keep the page small, and the reader keeps their place", async ({
  machine,
  page,
}) => {
  test.slow();
  const { id } = await machine.standin({ title: "Talker", prompt: "chatter 10000" });
  await machine.start({ title: "Other" });
  await expect.poll(async () => (await machine.session(id)).finished, { timeout: 90_000 }).toBe(true);
  await page.goto(await machine.link(`/sessions?session=${id}`));
  const message = (n: number) => chat(page).getByText(`Message ${n} of many.`);
  await expect(message(10_000)).toBeInViewport();

  await test.step("scrolling up reads back to the start", async () => {
    const reachedStart = async () => {
      await chat(page).evaluate((scroller) => scroller.scrollTo(0, 0));
      return sentMessage(page, "chatter 10000").isVisible();
    };
    await expect.poll(reachedStart, { intervals: [50], timeout: 90_000 }).toBe(true);
    expect(await chat(page).locator("*").count()).toBeLessThan(600);
  });

  await test.step("neither new messages nor a visit elsewhere move the reader", async () => {
    await chat(page).hover();
    await page.mouse.wheel(0, 300_000);
    await expect(message(1)).toBeHidden();
    const inMiddle = () =>
      chat(page).evaluate((scroller) => {
        const { x, y, width, height } = scroller.getBoundingClientRect();
        const row = document.elementFromPoint(x + width / 2, y + height / 2)?.closest("[data-index]");
        return `${row?.textContent} at ${row?.getBoundingClientRect().y}`;
      });
    let place = "";
    const isStill = async () => {
      const before = place;
      place = await inMiddle();
      return place === before && place.startsWith("Message");
    };
    await expect.poll(isStill, { intervals: [250] }).toBe(true);

    await machine.json("POST", `/sessions/${id}/messages`, { text: "say More news" });
    await expect(card(page, "Recent events")).toContainText("More news");
    expect(await inMiddle()).toBe(place);
    await page.getByRole("tab", { name: "Logs" }).click();
    await page.getByRole("tab", { name: "Chat" }).click();
    await expect.poll(inMiddle).toBe(place);
    await rail(page).getByRole("link", { name: "Other" }).click();
    await rail(page).getByRole("link", { name: "Talker" }).click();
    await expect.poll(inMiddle).toBe(place);
  });

  await test.step("at the end, it follows", async () => {
    await page.getByRole("button", { name: "Latest" }).click();
    await expect(chat(page).getByText("More news", { exact: true })).toBeInViewport();
    await machine.json("POST", `/sessions/${id}/messages`, { text: "chatter 60" });
    await expect(message(60)).toBeInViewport();
  });
});

test("a terminal agent takes a message, whose delivery shows, and its status is marked as a guess", async ({
  andon,
  page,
}) => {
  const { id, received } = await andon.puppet();
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(rail(page)).toContainText("(a guess)");
  await expect(page.getByRole("main")).toContainText("cost unknown");
  await expect(page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  await page.keyboard.press("Control+Backquote");
  await page.keyboard.press("m");
  await expect(composer(page)).toBeFocused();
  await enterLine(page, "hello there");
  await expect(sentMessage(page, "hello there")).toContainText("Delivered");
  await expect.poll(received).toContain("hello there");
});
