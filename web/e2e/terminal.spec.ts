import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Andon, binaries, write } from "./harness/andon";
import { enterLine, focusTerminal, rail, screen, terminalRows, watchSent } from "./harness/page";
import { expect, test } from "./harness/test";

async function openSession(page: Page, andon: Andon, id: string, awaited = "ready") {
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(screen(page)).toContainText(awaited);
}

test("an input method commits each string once, and its Enter submits nothing", async ({ andon, page }) => {
  const puppet = await andon.puppet();
  await openSession(page, andon, puppet.id);
  await focusTerminal(page);
  const browser = await page.context().newCDPSession(page);
  const compose = (text: string) =>
    browser.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  const commit = (text: string) => browser.send("Input.insertText", { text });
  const press = (key: string, windowsVirtualKeyCode: number) =>
    browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key, windowsVirtualKeyCode });

  await press("n", 229);
  await compose("ni");
  await expect(page.locator(".composition-view.active")).toHaveText("ni");
  await Promise.all([commit("你"), compose("h"), commit("好"), compose("にほん")]);
  await press("Enter", 13);
  await commit("日本");
  await page.keyboard.type(".");
  await expect.poll(puppet.received).toBe("你好日本.");
});

for (const [flags, expected] of [
  [["-paste"], "\x1b[200~one\ntwo\nthree\x1b[201~"],
  [[], "one\ntwo\nthree"],
] as const) {
  test(`a paste is ${flags.length ? "bracketed if" : "bare unless"} the program asked`, async ({ andon, page }) => {
    const puppet = await andon.puppet([...flags]);
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await openSession(page, andon, puppet.id);
    await focusTerminal(page);
    await page.evaluate(() => navigator.clipboard.writeText("one\r\ntwo\nthree"));
    await page.keyboard.press("ControlOrMeta+Shift+V");
    await expect.poll(puppet.received).toBe(expected);
  });
}

test("the viewer that last typed sets the size, and every viewer shows what tmux does", async ({ andon, page }) => {
  write(
    join(andon.home, "text"),
    Array.from({ length: 90 }, (_, n) => `${n} é世界 ${"word ".repeat(n % 30)}\n`).join(""),
  );
  const { id } = await andon.start({
    command: ["vim", "-u", "NONE", "-N", "-n", join(andon.home, "text")],
    cols: 106,
    rows: 51,
  });
  const size = () => andon.tmux(id, "display", "-p", "#{pane_width}×#{pane_height}").trim();
  const matchesTmux = (viewer: Page) =>
    expect(async () => {
      const rows = andon.tmux(id, "capture-pane", "-p").split("\n").slice(0, -1);
      expect(await terminalRows(viewer)).toEqual(rows.map((row) => row.trimEnd()));
      expect(await viewer.getByTitle("Columns and rows").textContent()).toBe(size());
      expect(await cursorOn(viewer)).toBe(andon.tmux(id, "display", "-p", "#{cursor_x},#{cursor_y}").trim());
    }).toPass({ timeout: 30_000 });

  await page.setViewportSize({ width: 800, height: 500 });
  await page.goto(await andon.link(`/sessions/${id}/term`));
  await expect(screen(page)).toContainText("世界");
  expect(await terminalRows(page)).toHaveLength(51);
  expect(size()).toBe("106×51");

  await focusTerminal(page);
  await page.keyboard.type("5Gl");
  await expect.poll(size).not.toBe("106×51");
  await matchesTmux(page);
  const small = size();
  await page.setViewportSize({ width: 900, height: 600 });
  await expect.poll(size).not.toBe(small);
  const medium = size();

  const other = await page.context().newPage();
  await other.goto(`${andon.core.url}/sessions/${id}/term`);
  await expect(screen(other)).toContainText("世界");
  await screen(other).click({ force: true });
  await expect.poll(size).not.toBe(medium);
  await Promise.all([matchesTmux(page), matchesTmux(other)]);

  await page.keyboard.type("j");
  await expect.poll(size).toBe(medium);
  await Promise.all([matchesTmux(page), matchesTmux(other)]);
});

/** The cell that the cursor is drawn in, as "x,y". */
function cursorOn(page: Page) {
  return screen(page).evaluate((rows) => {
    const cursor = rows.querySelector(".xterm-cursor")?.getBoundingClientRect();
    const row = rows.firstElementChild?.getBoundingClientRect();
    if (!cursor || !row) return "none";
    return `${Math.round((cursor.x - row.x) / cursor.width)},${Math.round((cursor.y - row.y) / row.height)}`;
  });
}

test("watching and reloading answer none of the program's queries", async ({ andon, page }) => {
  const csi = ["c", ">c", "=c", "5n", "6n", "?6n", "4$p", "?2004$p", ">q", "14t", "18t", "?1004h"];
  const strings = ['P$q"p', "]10;?", "]11;?", "]12;?", "]4;1;?", "kunprinted"];
  const queries = [...csi.map((query) => `\x1b[${query}`), ...strings.map((query) => `\x1b${query}\x1b\\`)];
  write(join(andon.home, "queries"), `${queries.join("")}asked\r\n`);
  const script = "stty raw -echo; echo ready; until [ -e ~/go ]; do sleep 0.1; done; cat ~/queries; cat >/dev/null";
  const { id } = await andon.start({ command: ["sh", "-c", script] });

  const viewers = [page, await page.context().newPage()];
  for (const viewer of viewers) await openSession(viewer, andon, id);
  await focusTerminal(page);
  write(join(andon.home, "go"), "");
  for (const viewer of viewers) {
    await expect(screen(viewer)).toContainText("asked");
    await expect(screen(viewer)).not.toContainText("unprinted");
  }
  for (const viewer of viewers) {
    await viewer.reload();
    await expect(screen(viewer)).toContainText("asked");
  }

  await focusTerminal(page);
  await page.keyboard.type("x");
  const audits = async () => (await andon.events(id, "input")).map(({ payload }) => payload);
  await expect.poll(audits).toEqual([{ mode: "literal", length: 1 }]);
});

test("the terminal gets every key but the chord that leaves it", async ({ andon, page }) => {
  const puppet = await andon.puppet();
  await openSession(page, andon, puppet.id);
  await page.keyboard.press("Control+Backquote");
  await expect(page.getByRole("main")).toBeFocused();
  await page.keyboard.press("Control+Backquote");
  await expect(page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  for (const key of ["Control+k", "Tab", "Escape", "?", "c", "Control+Backquote", "?"]) await page.keyboard.press(key);
  await expect(page.getByRole("dialog", { name: "Keyboard" })).toBeVisible();
  await expect.poll(puppet.received).toBe("\x0b\t\x1b?c");
});

test("text is found and copied, and a click reaches a program that wants the mouse", async ({ andon, page }) => {
  const script = `printf '\\033[?1000h\\033[?1006h'; exec '${binaries.puppet}' -record ~/clicks -lines 200`;
  const { id } = await andon.start({ command: ["sh", "-c", script] });
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await openSession(page, andon, id, "done");
  await page.locator(".xterm-screen").click({ position: { x: 2, y: 2 } });
  await expect.poll(() => readFileSync(join(andon.home, "clicks"), "utf8")).toBe("\x1b[<0;1;1M\x1b[<0;1;1m");

  await page.keyboard.press("Control+Shift+F");
  await page.getByRole("textbox", { name: "Find in the terminal" }).fill("line 42");
  await expect(page.getByText("1 of 1")).toBeVisible();
  await expect(screen(page)).toContainText("line 42");
  await focusTerminal(page);
  await page.keyboard.press("Control+Shift+C");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("line 42");
});

test("switching keeps the scroll position, though more was printed meanwhile", async ({ andon, page }) => {
  const long = await andon.puppet(["-lines", "500", "-echo"], { title: "Long" });
  await andon.puppet([], { title: "Other" });
  await openSession(page, andon, long.id, "done");
  await page.locator(".xterm-screen").hover();
  await page.mouse.wheel(0, -600);
  await expect(screen(page)).not.toContainText("done");
  const [top] = await terminalRows(page);
  const width = await page.locator(".xterm-screen").evaluate(({ style }) => style.width);

  await page.keyboard.press("Control+Backquote");
  await page.keyboard.press("j");
  await expect(screen(page)).not.toContainText("line");
  await andon.request("POST", `/sessions/${long.id}/input`, { keys: "more\r".repeat(20) });
  await andon.request("POST", `/sessions/${long.id}/resize`, { cols: 90, rows: 32 });
  await page.keyboard.press("k");
  // The new size proves that the page is showing the new snapshot.
  await expect(page.getByTitle("Columns and rows")).toHaveText("90×32");
  await expect(page.locator(".xterm-screen")).not.toHaveCSS("width", width);
  await expect.poll(async () => (await terminalRows(page))[0]).toBe(top);
});

test("a resumed session's terminal works again without a reload", async ({ andon, page }) => {
  const { id } = await andon.start({ title: "Shell" });
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await rail(page).getByRole("link", { name: "Shell" }).click();
  await expect(screen(page)).toContainText(/[$#]/);
  await enterLine(page, "echo last$((1+1)); sleep 2; exit 3");
  await expect(page.getByText("It exited with code 3")).toBeVisible();
  await page.reload();
  await expect(screen(page)).toContainText("last2");

  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByRole("button", { name: "Interrupt" })).toBeVisible();
  await focusTerminal(page);
  await enterLine(page, "echo again$((1+1))");
  await expect(screen(page)).toContainText("again2");
});

test("a runtime that can't stream is polled, and one without input is read-only", async ({ machine, page }) => {
  await machine.serve({ program: binaries.standin });
  const polled = await machine.puppet(["-echo"], { runtime: "polled" });
  await openSession(page, machine, polled.id);
  await expect(page.getByRole("region", { name: "Terminal" }).getByText("polled")).toBeVisible();
  await focusTerminal(page);
  await page.keyboard.type("hello");
  await expect(screen(page)).toContainText("hello");

  const readonly = await machine.puppet([], { runtime: "readonly", title: "Watch only" });
  const changes = watchSent(page);
  await rail(page).getByRole("link", { name: "Watch only" }).click();
  await expect(page.getByText("Read-only")).toBeVisible();
  await expect(page.getByRole("button", { name: "Interrupt" })).toBeHidden();
  await focusTerminal(page);
  await page.keyboard.type("ignored");
  machine.tmux(readonly.id, "send-keys", "direct");
  await expect.poll(readonly.received).toBe("direct");
  expect(changes).toEqual([]);
});
