import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page, Route } from "@playwright/test";
import type { Comment } from "../src/api/types";
import { type Andon, binaries, write } from "./harness/andon";
import { numberedLines } from "./harness/data";
import { button, changes } from "./harness/page";
import { audit, expect, test } from "./harness/test";

const price = (body: string) => `package shop\n\n// Price is in cents.\nfunc Price(item Item) int {\n\t${body}\n}\n`;
const editor = (page: Page) => page.getByRole("textbox", { name: "Comment" });
const commentOn = (page: Page, line: string) => page.getByRole("article", { name: `Comment on ${line}`, exact: true });
const treeItem = (page: Page, name: string) => page.getByRole("treeitem", { name });

/** Starts a session that has changed line 5 of shop/price.go, and opens its diff. */
async function review(andon: Andon, page: Page, agent?: string) {
  write(join(andon.repo, "shop/price.go"), price("return item.Cents"));
  andon.commit(andon.repo);
  const session = await andon.start({ agent });
  const file = join(session.path, "shop/price.go");
  write(file, price("return item.Cents * 2"));
  await page.goto(await andon.link(`/sessions?session=${session.id}&tab=diff`));
  return { ...session, file };
}

async function comment(page: Page, line: string, text: string) {
  await button(page, `Comment on ${line}`).click();
  await editor(page).fill(text);
  await button(page, "Add comment").click();
  await expect(editor(page)).toBeHidden();
}

test("comments follow their lines, show in every tab, and reach the agent as one message", async ({
  machine,
  page,
}) => {
  const recordFile = join(machine.home, "heard");
  // Like real agents, the puppet accepts bracketed pastes. Without that, the review would arrive as one line.
  const command = [binaries.puppet, "-paste", "-record", recordFile];
  write(machine.configFile, `[agents.puppet]\ncommand = ${JSON.stringify(command)}\n`);
  await machine.serve();
  const { id, file } = await review(machine, page, "puppet");
  const other = await page.context().newPage();
  await other.goto(await machine.link(`/sessions?session=${id}&tab=diff`));

  const markup = "<b>Why</b> twice?";
  await comment(page, "line 5", "A first thought");
  await commentOn(page, "line 5").getByRole("button", { name: "Edit" }).click();
  await editor(page).fill(markup);
  await button(page, "Save").click();
  await expect(commentOn(other, "line 5")).toContainText(markup);
  await comment(page, "line 3", "Say which currency");
  await comment(page, "line 4", "Never mind");
  await commentOn(other, "line 4").getByRole("button", { name: "Delete" }).click();
  await expect(commentOn(page, "line 4")).toBeHidden();

  await test.step("by keyboard, on the old side of a split view", async () => {
    await button(page, "Split view").click();
    await button(page, "Comment on line 4").focus();
    for (const key of ["ArrowLeft", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await expect(editor(page)).toBeFocused();
    await page.keyboard.type("This was right");
    await page.keyboard.press("Control+Enter");
    await expect(commentOn(other, "old line 5")).toContainText("This was right");
    await expect(button(page, "Comment on old line 5")).toBeFocused();
    await expect(treeItem(page, "price.go").getByRole("img", { name: "3 comments" })).toBeVisible();
  });

  write(file, price("audit()\n\treturn item.Cents * 2").replace("cents", "pence"));
  await expect(commentOn(page, "line 6")).toContainText(markup);
  await expect(commentOn(page, "line 3")).toContainText("Outdated// Price is in cents.Say which currency");

  await button(page, "Send 3 comments").click();
  await page.getByRole("textbox", { name: "Overall note" }).fill("Nearly there");
  await button(page, "Send").click();
  await expect(other.getByText("Sent", { exact: true })).toHaveCount(3);
  await expect(other.getByRole("button", { name: /^(Edit|Send \d)/ })).toHaveCount(0);
  const message = /Nearly there.*price.go:6\s+> \treturn item.Cents \* 2\s+<b>Why.*currency.*:5 \(before.*was right/s;
  await expect.poll(() => readFileSync(recordFile, "utf8")).toMatch(message);
  expect(await machine.events(id, "review.sent")).toHaveLength(1);
});

test("a refused review says why, and keeps its drafts and its note", async ({ andon, page }) => {
  const { id, file } = await review(andon, page);
  await comment(page, "line 5", "Why twice?");
  write(file, price("return item.Cents"));
  await expect(commentOn(page, "line 5")).toContainText("shop/price.go, line 5DraftOutdated");

  await button(page, "Send 1 comment").click();
  await page.keyboard.type("Nearly there");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("runs a shell");
  await expect(page.getByRole("textbox", { name: "Overall note" })).toHaveValue("Nearly there");
  const { comments } = await andon.json<{ comments: Comment[] }>("GET", `/sessions/${id}/comments`);
  expect(comments.map(({ text, message_id }) => [text, message_id])).toEqual([["Why twice?", undefined]]);
});

test("a half-written comment keeps its text, focus and place while its file grows", async ({ andon, page }) => {
  const { id, path } = await andon.start();
  write(join(path, "z.txt"), numberedLines("late", 1000));
  await page.goto(await andon.link(`/sessions?session=${id}&tab=diff`));
  await expect(changes(page)).toContainText("late 0");
  await changes(page).evaluate((list) => list.scrollTo(0, 10_000));
  await button(page, "Comment on line 510").click();
  await page.keyboard.type("Half ");
  const place = await editor(page).boundingBox();

  write(join(path, "z.txt"), numberedLines("early", 300) + numberedLines("late", 1000));
  await expect(commentOn(page, "line 810")).toBeVisible();
  await expect.poll(() => editor(page).boundingBox()).toEqual(place);
  await page.keyboard.type("a thought");
  await expect(editor(page)).toHaveValue("Half a thought");

  await page.getByRole("checkbox", { name: "Viewed z.txt" }).click();
  await expect(editor(page)).toBeHidden();
  rmSync(join(path, "z.txt"));
  await page.reload();
  await expect(commentOn(page, "line 510")).toContainText("Outdated");
  await expect(editor(page)).toHaveValue("Half a thought");
});

test("viewed marks and the split view are remembered, and a changed file is unviewed", async ({ andon, page }) => {
  const { path, file } = await review(andon, page);
  write(join(path, "notes.txt"), "a note\n");
  await button(page, "Split view").click();
  await page.getByRole("checkbox", { name: "Viewed notes.txt" }).check();
  await button(page, "Comment on line 5").press("v");
  await expect(changes(page)).not.toContainText("Cents");

  await page.reload();
  await expect(page.getByText("2 viewed")).toBeVisible();
  await expect(treeItem(page, "price.go").getByRole("img", { name: "Viewed" })).toBeVisible();
  write(file, price("return item.Cents * 3"));
  await expect(page.getByText("1 viewed")).toBeVisible();
  await expect(page.getByRole("checkbox", { name: "Viewed notes.txt" })).toBeChecked();
  const topOf = async (line: string) => (await button(page, `Comment on ${line}`).boundingBox())?.y;
  expect(await topOf("old line 5")).toBe(await topOf("line 5"));

  await page.setViewportSize({ width: 390, height: 800 });
  await expect(button(page, "Comment on old line 4")).toBeHidden();
  await expect(page.getByRole("tree")).toBeHidden();
  await button(page, "File tree").click();
  await treeItem(page, "notes.txt").click();
  await expect(page.getByRole("tree")).toBeHidden();
  await expect(page.getByText("a note")).toBeInViewport();
});

test("the tree of a large diff folds, filters and opens files by keyboard", async ({ andon, page }) => {
  const { id, path } = await andon.start();
  for (let n = 1000; n < 2000; n++) write(join(path, `deep/er/${n}.txt`), `text ${n}\n`);
  write(join(path, "last.txt"), "the end\n");
  await page.goto(await andon.link(`/sessions?session=${id}&tab=diff`));
  await expect(treeItem(page, "deep/er")).toContainText("1,000");
  expect(await page.getByRole("treeitem").count()).toBeLessThan(100);

  const tree = page.getByRole("tree");
  for (const key of ["End", "ArrowUp", "Enter"]) await tree.press(key);
  await expect(page.getByText("text 1999")).toBeInViewport();
  for (const key of ["ArrowLeft", "ArrowLeft"]) await tree.press(key);
  await expect(page.getByRole("treeitem")).toHaveCount(2);
  await page.getByRole("textbox", { name: "Filter the files" }).fill("1500");
  await treeItem(page, "1500.txt").click();
  await expect(page.getByText("text 1500")).toBeInViewport();
});

test("Land passes the tree that is on screen, and a forecast conflict is marked", async ({ andon, page }) => {
  const { id, file } = await review(andon, page);
  const rival = await andon.start({ title: "Discounts" });
  write(join(rival.path, "shop/price.go"), price("return item.Cents - 1"));
  await expect(treeItem(page, "price.go").getByRole("img", { name: "Will conflict with “Discounts”" })).toBeVisible();

  // Delay one poll, so that the diff on the screen is older than the files.
  const polls: Route[] = [];
  await page.route("**/diff", (route) => polls.push(route) > 1 && route.continue());
  await expect.poll(() => polls.length).toBe(1);
  write(file, price("return unreviewed"));
  await button(page, "Land this diff").click();
  await expect(page.getByRole("dialog")).toContainText("changed since you reviewed it");
  await button(page, "Show the diff").click();
  await polls[0]?.continue();
  await expect(changes(page)).toContainText("unreviewed");

  const { tree } = await andon.json<{ tree: string }>("GET", `/sessions/${id}/diff`);
  await button(page, "Land this diff").click();
  await page.getByRole("dialog").getByRole("button", { name: "Land", exact: true }).click();
  await expect.poll(() => andon.events(id, "land.requested")).toMatchObject([{ payload: { tree } }]);
});

test("only the grammar in view is loaded, and axe finds nothing in either theme", async ({ andon, page }) => {
  const scripts: string[] = [];
  page.on("request", (request) => scripts.push(request.url()));
  const { path } = await review(andon, page);
  write(join(path, "shop/tax.txt"), numberedLines("rate", 200));
  write(join(path, "z.rs"), "fn main() {}\n");
  await expect(treeItem(page, "z.rs")).toBeVisible();
  await expect(page.locator("[data-token=keyword]").first()).toHaveText("func");
  await comment(page, "old line 5", "Why twice?");
  await button(page, "Split view").click();
  await button(page, "Comment on old line 4").click();
  await audit(page, { strictWithin: "main" });

  expect(scripts.join()).not.toContain("/rust-");
  await treeItem(page, "z.rs").click();
  await expect(page.locator("[data-token=keyword]").last()).toHaveText("fn");
  expect(scripts.join()).toContain("/rust-");
});

test("a comment on a line that has a duplicate is outdated when that line changes", async ({ machine, page }) => {
  const recordFile = join(machine.home, "heard");
  write(machine.configFile, `[agents.puppet]\ncommand = ${JSON.stringify([binaries.puppet, "-record", recordFile])}\n`);
  await machine.serve();
  const { file } = await review(machine, page, "puppet");
  const twice = (first: string) => price(`if a {\n\t\t${first}\n\t}\n\tif b {\n\t\treturn 0\n\t}`);
  write(file, twice("return 0"));
  await expect(button(page, "Comment on line 9")).toBeVisible();
  await comment(page, "line 6", "Not zero");

  write(file, twice("return 1"));
  await expect(changes(page)).toContainText("return 1");

  await expect(commentOn(page, "line 6")).toContainText("Outdated");
  await button(page, "Send 1 comment").click();
  await button(page, "Send").click();
  await expect.poll(() => readFileSync(recordFile, "utf8")).toMatch(/price.go:6 \(outdated.*return 0\s+Not zero/s);
});

test("after a landing the diff says that the work has landed", async ({ andon, page }) => {
  const { id } = await review(andon, page);
  await andon.run("land", id);
  await expect(page.getByText(/^Its work landed on main as \w{7}$/)).toBeVisible();
});
