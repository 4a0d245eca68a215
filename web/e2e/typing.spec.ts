// The terminal's keyboard, clipboard and backscroll.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Andon, binaries, write } from "./harness/andon";
import { deferred } from "./harness/deferred";
import { enterLine, focusTerminal, screen, terminalRows } from "./harness/page";
import { expect, test } from "./harness/test";

const terminalInput = (page: Page) => page.getByRole("textbox", { name: "Terminal input" });
const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

async function openTerminal(page: Page, andon: Andon, id: string, awaited: string | RegExp = "ready") {
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(screen(page)).toContainText(awaited);
  await focusTerminal(page);
}

/** Every key that terminfo names, as [the key, its capability]. */
function terminfoKeys(): [string, string][] {
  const keys: [string, string][] = [
    ["Backspace", "kbs"],
    ["Shift+Tab", "kcbt"],
  ];
  const modifiers = ["Shift", "Alt", "Alt+Shift", "Control", "Control+Shift", "Control+Alt"];
  for (const [key, plain, modified] of [
    ["Home", "khome", "kHOM"],
    ["End", "kend", "kEND"],
    ["Insert", "kich1", "kIC"],
    ["Delete", "kdch1", "kDC"],
    ["PageUp", "kpp", "kPRV"],
    ["PageDown", "knp", "kNXT"],
    ["ArrowUp", "kcuu1", "kUP"],
    ["ArrowDown", "kcud1", "kDN"],
    ["ArrowLeft", "kcub1", "kLFT"],
    ["ArrowRight", "kcuf1", "kRIT"],
  ]) {
    keys.push([key, plain]);
    for (const [index, held] of modifiers.entries()) keys.push([`${held}+${key}`, modified + (index ? index + 2 : "")]);
  }
  for (const [row, held] of ["", "Shift+", "Control+", "Control+Shift+", "Alt+"].entries()) {
    for (let n = 1; n <= 12; n++) keys.push([`${held}F${n}`, `kf${12 * row + n}`]);
  }
  // These two paste and copy.
  return keys.filter(([key]) => key !== "Shift+Insert" && key !== "Control+Insert");
}

test("every key sends what the session's terminfo entry says, in both keypad modes", async ({ andon, page }) => {
  const script = `echo "$TERM" >~/term; tput smcup; tput smkx; exec '${binaries.puppet}' -record ~/keys`;
  const { id } = await andon.start({ command: ["sh", "-c", script] });
  await openTerminal(page, andon, id);
  const term = readFileSync(join(andon.home, "term"), "utf8").trim();
  const codeOf = (capability: string) => execFileSync("tput", ["-T", term, capability], { encoding: "utf8" });
  const keys = terminfoKeys();
  for (const [key] of keys) await page.keyboard.press(key);
  await expect
    .poll(() => readFileSync(join(andon.home, "keys"), "utf8").split("\x1b"))
    .toEqual(
      keys
        .map(([, capability]) => codeOf(capability))
        .join("")
        .split("\x1b"),
    );

  const plain = await andon.puppet();
  await openTerminal(page, andon, plain.id);
  for (const key of ["Home", "End"]) await page.keyboard.press(key);
  await expect.poll(plain.received).toBe(codeOf("khome") + codeOf("kend"));
});

test("Shift+Enter sends a line feed, which agents take as a new line", async ({ andon, page }) => {
  const puppet = await andon.puppet();
  await openTerminal(page, andon, puppet.id);
  for (const key of ["a", "Shift+Enter", "b", "Enter"]) await page.keyboard.press(key);
  await expect.poll(puppet.received).toBe("a\nb\r");
});

test("a program copies only after a gesture, and never reads the clipboard", async ({ andon, page }) => {
  const copy = (text: string) => `\\033]52;c;${Buffer.from(text).toString("base64")}\\007`;
  const script = `echo ready; until [ -e ~/go ]; do sleep 0.05; done; printf '${copy("unasked")}tried\\n'; read _
    printf '${copy("chosen é")}\\033]52;c;?\\007'; read answer; echo "answer=$answer."; read _`;
  const { id } = await andon.start({ command: ["sh", "-c", script] });
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await openTerminal(page, andon, id);
  await page.evaluate(() => navigator.clipboard.writeText("mine"));
  write(join(andon.home, "go"), "");
  await expect(screen(page)).toContainText("tried");
  expect(await clipboard(page)).toBe("mine");

  await page.keyboard.press("Enter");
  await expect.poll(() => clipboard(page)).toBe("chosen é");
  await page.keyboard.press("Enter");
  await expect(screen(page)).toContainText("answer=.");
});

test("the terminal has the keyboard after a reload, a click on its tab, Resume and Interrupt", async ({
  andon,
  page,
}) => {
  const { id, path } = await andon.start();
  write(join(path, "notes.txt"), "from the notes\n");
  await openTerminal(page, andon, id, /[$#]/);

  // Type while the terminal's JavaScript is still loading.
  const { promise: typed, resolve } = deferred();
  await page.route("**/assets/TerminalPane*.js", (route) => typed.then(() => route.continue()));
  await page.reload();
  await expect(page.getByRole("tab", { name: "Terminal" })).toBeVisible();
  await page.keyboard.type("cat no");
  resolve();
  await enterLine(page, "tes.txt");
  await expect(screen(page)).toContainText("from the notes");
  expect(await andon.sessions()).toHaveLength(1);

  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("tab", { name: "Terminal" }).click();
  await enterLine(page, "exit");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByRole("button", { name: "Interrupt" })).toBeVisible();
  await expect(terminalInput(page)).toBeFocused();
  await page.getByRole("button", { name: "Interrupt" }).click();
  await expect(terminalInput(page)).toBeFocused();
});

test("a terminal that arrives late does not take the keyboard from a menu or the filter", async ({ andon, page }) => {
  const { id } = await andon.puppet();
  await openTerminal(page, andon, id);
  for (const [opener, keeper] of [
    [page.getByRole("button", { name: "Settings", exact: true }), page.getByRole("menu")],
    [page.getByRole("searchbox"), page.getByRole("searchbox")],
  ]) {
    const { promise: opened, resolve } = deferred();
    await page.route("**/assets/TerminalPane*.js", (route) => opened.then(() => route.continue()), { times: 1 });
    await page.reload();
    await opener.click();
    await expect(keeper).toBeFocused();
    resolve();
    await expect(screen(page)).toContainText("ready");
    await expect(keeper).toBeFocused();
  }
});

test("the backscroll is whole after another tab and a reload", async ({ andon, page }) => {
  const { id } = await andon.start({ command: ["sh", "-c", "echo ready; read _; seq 9000; echo done; cat"] });
  await openTerminal(page, andon, id);
  await page.keyboard.press("Enter");
  await expect(screen(page)).toContainText("done");
  const expectFirstLine = async (latest: string) => {
    await expect(screen(page)).toContainText(latest);
    await page.getByRole("button", { name: "Find" }).click();
    await page.getByRole("textbox", { name: "Find in the terminal" }).fill("ready");
    await expect(page.getByText("1 of 1", { exact: true })).toBeVisible();
  };

  await page.getByRole("tab", { name: "Logs" }).click();
  await andon.request("POST", `/sessions/${id}/input`, { keys: "meanwhile\r" });
  await page.getByRole("tab", { name: "Terminal" }).click();
  await expectFirstLine("meanwhile");
  await page.reload();
  await expectFirstLine("meanwhile");
});

test("the page gives characters the widths that tmux does", async ({ andon, page }) => {
  // Recent emoji, a recent combining mark and ideograph, and some old ones of each kind.
  const samples = ["🫠", "🥲", "🫡", "a\u1ac1", "\u{30000}", "🙂", "世", "e\u0301", "❤\ufe0f", "⎿"];
  // Each row ends with a bar in column 10, which is in the same place only if the widths agree.
  write(join(andon.home, "text"), samples.map((text) => `${text}x\x1b[10G|\r\n`).join(""));
  const { id } = await andon.start({ command: ["sh", "-c", "echo ready; read _; cat ~/text; echo done; read _"] });
  await openTerminal(page, andon, id);
  await page.keyboard.press("Enter");
  await expect(screen(page)).toContainText("done");
  const barred = (rows: string[]) => rows.filter((row) => row.endsWith("|"));
  const inTmux = barred(andon.tmux(id, "capture-pane", "-p").split("\n"));
  expect(inTmux).toHaveLength(samples.length);
  expect(barred(await terminalRows(page))).toEqual(inTmux);
});

test("Find counts every match, copies the one it is on, and takes the keyboard again", async ({ andon, page }) => {
  const { id } = await andon.puppet(["-lines", "1500"]);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await openTerminal(page, andon, id, "done");
  const find = page.getByRole("textbox", { name: "Find in the terminal" });
  await page.keyboard.press("Control+Shift+F");
  await find.fill("LINE");
  await expect.soft(page.getByText("1500 of 1500")).toBeVisible();
  await page.getByRole("button", { name: "Older match" }).dblclick();
  await expect.soft(page.getByText("1498 of 1500")).toBeVisible();

  await find.press("Control+Shift+C");
  await expect.poll(() => clipboard(page)).toBe("line");
  await focusTerminal(page);
  await page.keyboard.press("Control+Shift+F");
  await expect(find).toBeFocused();
});
