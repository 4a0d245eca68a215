import { join } from "node:path";
import type { Page } from "@playwright/test";
import { write } from "./harness/andon";
import { card, enterLine, focusTerminal, rail, screen } from "./harness/page";
import { audit, expect, test } from "./harness/test";

const heading = (page: Page, name: string) => page.getByRole("heading", { name, exact: true });

test("the keyboard alone makes, finds and stops sessions", async ({ andon, page }) => {
  await andon.start({ title: "Alpha" });
  await page.goto(await andon.link("/sessions"));
  await expect(heading(page, "Alpha")).toBeVisible();

  await page.keyboard.press("c");
  await expect(page.getByLabel("Prompt")).toBeFocused();
  await page.getByLabel("Agent").selectOption("shell");
  await page.getByLabel("Prompt").focus();
  await enterLine(page, "echo made$((1+1))");
  await expect(screen(page)).toContainText("made2");
  await page.keyboard.press("Control+Backquote");
  await page.keyboard.press("j");
  await expect(heading(page, "Alpha")).toBeVisible();
  await page.keyboard.press("2");
  await expect(page.getByRole("list", { name: "Events" })).toContainText("Terminal opened");
  await page.keyboard.press("[");
  await expect(rail(page)).toBeHidden();
  await page.keyboard.press("[");

  await page.keyboard.press("ControlOrMeta+k");
  await enterLine(page, "stop this");
  await expect(page.getByText("It was stopped")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+k");
  await enterLine(page, "echo made");
  await expect(page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  await expect(screen(page)).toContainText("made2");
});

test("finished work needs you until you look, and rows hold still under the pointer", async ({ andon, page }) => {
  const watched = await andon.start({ title: "Watched" });
  const job = await andon.puppet(["-wait", "-exit", "0"], { title: "Job" });
  await page.goto(await andon.link(`/sessions?session=${watched.id}`));
  const rows = rail(page).getByRole("link");
  await expect(rows).toHaveText([/Job/, /Watched/]);

  await rows.first().hover();
  await andon.request("POST", `/sessions/${job.id}/input`, { keys: "go" });
  await expect(page.getByRole("button", { name: "1 needs you" })).toBeVisible();
  await expect(page).toHaveTitle("(1) Watched · Andon");
  await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", /%3E1%3C/);
  await expect(rows).toHaveText([/Job.*finished/, /Watched/]);
  await page.mouse.move(700, 400);
  await expect(rows).toHaveText([/Watched/, /Job/]);

  await page.keyboard.press("Control+Backquote");
  await page.keyboard.press("n");
  await expect(page).toHaveTitle("Job · Andon");
  await page.goto(`${andon.core.url}/sessions?session=${watched.id}`);
  await expect(page).toHaveTitle("Watched · Andon");
});

test("the rail holds more than 1,000 sessions, and draws those in view", async ({ machine, page }) => {
  await machine.serve({ flags: ["--no-worker"] });
  const create = (title: string) => machine.json("POST", "/sessions", { title });
  await create("The oldest");
  for (let batch = 0; batch < 20; batch++) await Promise.all(Array.from({ length: 50 }, () => create("Another")));
  await page.goto(await machine.link("/sessions"));
  await expect(rail(page)).toContainText("Live · 1001");
  await expect(page.getByText("Waiting for a worker")).toBeVisible();
  await page.keyboard.press("k");
  await expect(rail(page).getByRole("link", { name: "The oldest" })).toBeInViewport();
  expect(await rail(page).getByRole("link").count()).toBeLessThan(60);
});

test("the table sorts, filters and acts in bulk, and removal says where the work went", async ({ andon, page }) => {
  await andon.start({ title: "Cart: clean" });
  const dirty = await andon.start({ title: "Cart: dirty" });
  await andon.start({ title: "Billing" });
  write(join(dirty.path, "draft.txt"), "unsaved\n");
  await page.goto(await andon.link("/sessions?view=table"));
  const titles = page.getByRole("table").getByRole("link");
  await page.getByRole("button", { name: "Title" }).click();
  await expect(titles).toHaveText(["Billing", "Cart: clean", "Cart: dirty"]);

  await page.getByLabel("Select all").check();
  await page.getByLabel("Filter sessions").fill("cart");
  await page.getByRole("button", { name: "Stop 2" }).click();
  await page.getByRole("button", { name: "Remove… 2" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Remove", exact: true }).click();
  await dialog.getByRole("button", { name: "Save to the trash and remove" }).click();
  const ref = await dialog.getByText("refs/andon/trash/").textContent();
  expect(andon.git(andon.repo, "show", `${ref}:draft.txt`)).toBe("unsaved\n");
  await dialog.getByRole("button", { name: "Done" }).click();
  expect(await andon.sessions()).toMatchObject([{ title: "Billing", status: expect.stringMatching(/idle|working/) }]);
});

test("back and forward work, and the mode is remembered", async ({ andon, page }) => {
  await andon.start({ title: "Alpha" });
  await page.goto(await andon.link("/sessions"));
  await expect(heading(page, "Alpha")).toBeVisible();
  await page.getByRole("link", { name: "Table" }).click();
  await page.getByRole("table").getByRole("link", { name: "Alpha" }).click();
  await page.getByRole("tab", { name: "Diff" }).click();
  await page.goBack();
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Terminal");
  await page.goBack();
  await expect(page.getByRole("table")).toBeVisible();
  await page.goForward();
  await expect(heading(page, "Alpha")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("table")).toBeVisible();
  await page.goto(andon.core.url);
  await expect(page.getByRole("table")).toBeVisible();
});

test("the dialog shows why a session did not start, and keeps the form", async ({ andon, page }) => {
  write(join(andon.home, "plain/file"), "");
  await page.goto(await andon.link(`/sessions?repo=${encodeURIComponent(join(andon.home, "plain"))}`));
  await page.getByRole("button", { name: "New session" }).click();
  await expect(page.getByLabel("Repository")).toHaveValue(join(andon.home, "plain"));
  await page.getByLabel("Agent").selectOption("shell");
  await page.getByLabel("Title").fill("Second try");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/git repo/);

  await page.getByLabel("Work in a fresh worktree").uncheck();
  await page.getByRole("button", { name: "Start" }).click();
  await expect(card(page, "Git status")).toContainText("Not a git repository");
  await expect(page.getByRole("tab")).toHaveText(["Terminal", "Logs"]);
});

test("after a reboot, one click resumes every lost session", async ({ andon, page }) => {
  const sessions = [await andon.start(), await andon.start()];
  await andon.kill();
  for (const { id } of sessions) andon.tmux(id, "kill-server");
  await andon.serve();
  await page.goto(await andon.link("/sessions"));
  await expect(rail(page)).toContainText("2 lost sessions");
  await page.getByRole("button", { name: "Resume all" }).click();
  await expect(rail(page).getByRole("link")).toHaveText([/idle|working/, /idle|working/]);
});

test("Logs folds typing into one line, and searches", async ({ andon, page }) => {
  const { id } = await andon.puppet();
  await expect.poll(async () => (await andon.session(id)).status).toBe("idle");
  await page.goto(await andon.link(`/sessions?session=${id}&tab=logs`));
  const events = page.getByRole("list", { name: "Events" });
  await expect(events).toContainText("Terminal opened");
  for (const keys of "abc") await andon.request("POST", `/sessions/${id}/input`, { keys });
  await expect(events).toContainText("3 inputs, 3 bytes");
  await page.getByLabel("Search the events").fill("andon/puppet-in");
  await expect(events.getByRole("listitem")).toHaveText([/Worktree made/]);
});

test("at phone width there is one pane at a time, and nothing overflows", async ({ andon, page }) => {
  write(join(andon.repo, ".gitignore"), ".env\n");
  write(join(andon.repo, ".env"), "KEY=made-up\n");
  await andon.puppet(["-echo"], { title: "A rather long title for such a narrow screen as this" });
  await page.setViewportSize({ width: 390, height: 760 });
  const fits = async () => {
    const controls = await page.locator(".button, .input, a, [role=tab]").filter({ visible: true }).all();
    for (const control of controls) await expect(control).toBeInViewport({ ratio: 0.99 });
  };
  await page.goto(await andon.link("/sessions"));
  await rail(page).getByRole("link").click();
  await expect(screen(page)).toContainText("ready");
  await expect(rail(page)).toBeHidden();
  await focusTerminal(page);
  await page.keyboard.type("tap");
  await expect(screen(page)).toContainText("tap");
  await fits();
  await page.getByRole("tab", { name: "Details" }).click();
  await expect(card(page, "Worktree")).toContainText(/andon\/.*\.env/);
  await page.getByRole("button", { name: "All sessions" }).click();
  await fits();
  await page.getByRole("link", { name: "Table" }).click();
  await expect(page.getByRole("table")).toBeVisible();
  await fits();
});

test("axe finds nothing serious in either theme", async ({ andon, page }) => {
  test.slow();
  await andon.start({ base: "no-such-branch", title: "Failed" });
  const { id, path } = await andon.puppet([], { title: "Edit" });
  write(join(path, "main.go"), '// Say hello.\nfunc main() { print("hello", 1) }\n');
  write(join(path, "README.md"), "# Store\n");

  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(screen(page)).toContainText("ready");
  await audit(page);
  await page.keyboard.press("Control+Backquote"); // The terminal has the keyboard.
  for (const [key, shown] of [
    ["2", page.getByRole("list", { name: "Events" })],
    ["3", page.getByText("Say hello")],
    ["n", page.getByText("It could not start")],
    ["t", page.getByRole("table")],
    ["c", page.getByLabel("Prompt")],
    ["ControlOrMeta+k", page.getByRole("listbox")],
  ] as const) {
    await page.keyboard.press(key);
    await expect(shown).toBeVisible();
    await audit(page);
    await page.keyboard.press("Escape");
  }
});
