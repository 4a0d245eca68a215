import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { write } from "./harness/andon";
import { card, changes, enterLine, focusTerminal, rail, screen, terminalRows } from "./harness/page";
import { expect, test } from "./harness/test";

async function startShell(page: Page, title: string) {
  await page.getByRole("button", { name: /^New/ }).click();
  await page.getByLabel("Title").fill(title);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: title })).toBeVisible();
  await expect(page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  await expect(screen(page)).toContainText(/[$#]/);
}

test("sessions are driven from the browser, and kill -9 of the core loses nothing", async ({ machine, page }) => {
  machine.env.ANDON_LISTEN = "127.0.0.1:0";
  const link = (await machine.run()).match(/http\S+#code=\S+/)?.[0] ?? "no link was printed";
  await page.goto(link);
  await expect(page.getByRole("heading", { name: "Start your first session" })).toBeVisible();
  expect(page.url()).not.toContain("code=");

  await test.step("a shell changes its own worktree, and status and diff follow", async () => {
    await startShell(page, "Take notes");
    await enterLine(page, "echo first > notes.txt");
    await expect(card(page, "Git status")).toContainText("notes.txt");
    await expect(rail(page)).toContainText("+1");
    await card(page, "Git status").getByRole("button", { name: "notes.txt" }).click();
    await expect(changes(page)).toContainText("+first");
  });

  await test.step("vim saves one edit, and holds another", async () => {
    await startShell(page, "Edit the readme");
    await enterLine(page, "vim -u NONE -N -n README.md");
    await expect(screen(page)).toContainText("# Shop");
    await page.keyboard.type("oSaved in vim");
    await page.keyboard.press("Escape");
    await enterLine(page, ":w");
    await expect(card(page, "Git status")).toContainText("README.md");
    await page.keyboard.type("oNot saved yet");
    await expect(screen(page)).toContainText("Not saved yet");
  });
  const vimBefore = await terminalRows(page);

  await startShell(page, "Count");
  await enterLine(page, "n=0; until [ -e ~/enough ]; do n=$((n+1)); echo line $n; sleep 0.01; done; echo total $n");
  await expect(screen(page)).toContainText(/line \d+/);

  const before = await machine.sessions();
  const logsBefore = await Promise.all(before.map(({ id }) => machine.events(id)));
  const [notes, readme, counter] = before.map(({ id, worktree }) => ({ id, path: worktree?.path ?? "" }));
  expect(new Set([notes.path, readme.path, counter.path, machine.repo]).size).toBe(4);

  const lastLine = () => Number(machine.tmux(counter.id, "capture-pane", "-p").match(/line (\d+)\s*$/)?.[1]);
  await test.step("the core is killed in the middle of the output", async () => {
    await machine.kill();
    const atKill = lastLine();
    await expect(page.getByText("Disconnected", { exact: true })).toBeVisible();
    await page.keyboard.type("never");
    await expect(page.getByText("Your input was not sent")).toBeVisible();
    await expect.poll(lastLine).toBeGreaterThan(atKill + 100);
  });

  machine.env.ANDON_LISTEN = new URL(link).host;
  await machine.run();

  await test.step("the page reconnects by itself, with every line and every event", async () => {
    await expect(page.getByText("Connected", { exact: true })).toBeVisible();
    write(join(machine.home, "enough"), "");
    await expect(screen(page)).toContainText(/total \d+/);
    await enterLine(page, "echo back$((1+1))");
    await expect(screen(page)).toContainText("back2");

    const recording = await machine.recording(counter.id);
    const lines = Number(recording.match(/total (\d+)/)?.[1]);
    expect(recording).toContain(Array.from({ length: lines }, (_, n) => `line ${n + 1}\r\n`).join(""));
    expect(recording.match(/line \d+\r/g)).toHaveLength(lines);
    expect(recording).not.toContain("never");
    for (const [index, { id }] of before.entries()) {
      expect((await machine.events(id)).slice(0, logsBefore[index].length)).toEqual(logsBefore[index]);
    }
  });

  await test.step("after a reload, vim is as it was, and still takes keys", async () => {
    await page.reload();
    await expect(rail(page).getByRole("heading")).toHaveText(["Live · 3"]);
    await rail(page).getByRole("link", { name: "Edit the readme" }).click();
    await expect.poll(() => terminalRows(page)).toEqual(vimBefore);
    await focusTerminal(page);
    await page.keyboard.press("Escape");
    await enterLine(page, ":wq");
    await page.getByRole("tab", { name: "Diff" }).click();
    await expect(changes(page)).toContainText("+Not saved yet");
  });

  expect(readFileSync(join(readme.path, "README.md"), "utf8")).toBe("# Shop\nSaved in vim\nNot saved yet\n");
  expect(readFileSync(join(notes.path, "notes.txt"), "utf8")).toBe("first\n");
  expect(machine.git(machine.repo, "status", "--porcelain")).toBe("");
});
