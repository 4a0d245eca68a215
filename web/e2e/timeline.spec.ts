import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Andon, write } from "./harness/andon";
import { run, say } from "./harness/model";
import { card, changes, chat, enterLine, focusTerminal, screen, terminalRows, watchSent } from "./harness/page";
import { audit, expect, test } from "./harness/test";

const timeline = (page: Page) => page.getByRole("region", { name: "Timeline" });
const slider = (page: Page) => timeline(page).getByRole("slider", { name: "Moment" });
const live = (page: Page) => timeline(page).getByRole("button", { name: "Live" });
const dialog = (page: Page) => page.getByRole("dialog");
const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

/** Returns the mode and content of every file under a folder. */
function filesIn(folder: string): Record<string, string> {
  const files: Record<string, string> = {};
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    const stat = lstatSync(path);
    if (stat.isSymbolicLink()) files[name] = `link to ${readlinkSync(path)}`;
    else if (stat.isFile() && name !== ".git") files[name] = `${stat.mode & 0o100} ${readFileSync(path, "hex")}`;
  }
  return files;
}

/** Waits for the checkpoint that holds the current files, and returns its number. */
async function waitForCheckpoint(andon: Andon, id: string): Promise<number> {
  const { tree } = await andon.json<{ tree: string }>("GET", `/sessions/${id}/diff`);
  const last = async () => (await andon.events(id, "checkpoint")).findLast((e) => e.type === "checkpoint.created");
  await expect.poll(async () => (await last())?.payload.tree).toBe(tree);
  return (await last())?.payload.number ?? 0;
}

/** Drags the timeline's slider from its middle to a checkpoint's mark. */
async function dragTo(page: Page, checkpoint: number) {
  const mark = timeline(page).locator(`[data-mark^="Checkpoint ${checkpoint},"]`);
  await expect(mark).toBeAttached();
  await slider(page).hover();
  await expect(page.locator(".track.held")).toBeVisible();
  const track = await slider(page).boundingBox();
  const to = await mark.boundingBox();
  if (!track || !to) throw new Error("the timeline is not visible");
  await page.mouse.down();
  await page.mouse.move(to.x + to.width / 2, track.y + track.height / 2, { steps: 3 });
  await page.mouse.up();
}

async function stepBackTo(page: Page, label: string) {
  await expect(async () => {
    await slider(page).press("PageDown");
    expect(await slider(page).getAttribute("aria-valuetext")).toContain(label);
  }).toPass({ intervals: [50] });
}

async function fork(page: Page, andon: Andon, origin: string) {
  await timeline(page).getByRole("button", { name: "Fork…" }).click();
  await audit(page);
  await dialog(page).getByRole("button", { name: "Fork", exact: true }).click();
  await expect(card(page, "Worktree")).toContainText("Forked from");
  const forked = (await andon.sessions()).find(({ fork }) => fork?.session_id === origin);
  return forked?.worktree?.path ?? "";
}

test("a shell is scrubbed back, forked, rewound and the rewind undone, byte for byte", async ({ andon, page }) => {
  write(join(andon.repo, ".gitignore"), "cache\n");
  andon.commit(andon.repo);
  const { id, path } = await andon.start({ title: "Tidy up" });
  const sent = watchSent(page);
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await focusTerminal(page);

  await enterLine(
    page,
    "printf 'one\\r\\n\\377' > data.bin; echo first > 'a b.txt'; chmod +x README.md; echo ok$((0+1))",
  );
  await expect(screen(page)).toContainText("ok1");
  const first = await waitForCheckpoint(andon, id);
  const early = filesIn(path);

  await enterLine(page, "vim -u NONE -N -n 'a b.txt'");
  await expect(screen(page)).toContainText("~");
  await page.keyboard.type("oonly in vim");
  await page.keyboard.press("Escape");
  await enterLine(page, ":w");
  await expect(screen(page)).toContainText("written");
  const second = await waitForCheckpoint(andon, id);
  const vim = await terminalRows(page);

  await enterLine(page, ":q");
  await expect(screen(page)).toContainText("ok1");
  await enterLine(
    page,
    "rm data.bin; ln -s README.md link; echo last > 'a b.txt'; echo x > cache; clear; echo ok$((1+1))",
  );
  await expect(screen(page)).toContainText("ok2");
  await waitForCheckpoint(andon, id);
  const late = filesIn(path);

  await test.step("the timeline shows the terminal and the diff as they were, and sends nothing", async () => {
    expect(sent.splice(0)).not.toEqual([]);
    await dragTo(page, second);
    await expect.poll(() => terminalRows(page)).toEqual(vim);
    await page.getByRole("textbox", { name: "The terminal as it was" }).focus();
    await page.keyboard.type("xyz");
    await page.setViewportSize({ width: 1300, height: 860 });
    await audit(page);

    await stepBackTo(page, `Checkpoint ${first},`);
    await expect(screen(page)).toContainText("ok1");
    await expect(screen(page)).not.toContainText("vim");
    await openTab(page, "Diff");
    await expect(changes(page)).toContainText("+first");
    await expect(changes(page)).not.toContainText("only in vim");
    expect(sent).toEqual([]);
  });

  await test.step("the moment has a link", async () => {
    const seq = (await andon.events(id, "checkpoint"))[first - 1].seq;
    await expect(page).toHaveURL(new RegExp(`at=${seq}\\b`));
    await page.reload();
    await expect(timeline(page)).toContainText(`Checkpoint ${first},`);
    await expect(changes(page)).toContainText("data.bin");
  });

  await test.step("a fork has the files of that moment", async () => {
    expect(filesIn(await fork(page, andon, id))).toEqual(early);
    expect(filesIn(path)).toEqual(late);
    await page.goBack();
  });

  await test.step("a rewind restores all but the ignored files, and can be undone", async () => {
    await timeline(page).getByRole("button", { name: "Rewind…" }).click();
    await expect(dialog(page).getByRole("list", { name: "What is taken back" })).toContainText("data.bin");
    await audit(page);
    await dialog(page).getByRole("button", { name: "Rewind", exact: true }).click();
    await expect(timeline(page)).toContainText(`The files are back at checkpoint ${first}.`);
    expect(filesIn(path)).toEqual({ ...early, cache: late.cache });
    await expect(live(page)).toHaveAttribute("aria-pressed", "true");

    await timeline(page).getByRole("button", { name: "Undo" }).click();
    await expect(timeline(page).getByRole("button", { name: "Rewind again" })).toBeVisible();
    expect(filesIn(path)).toEqual(late);
  });

  await test.step("the diff shows any two checkpoints", async () => {
    await page.getByLabel("Show").selectOption("between");
    await page.getByLabel("From", { exact: true }).selectOption({ index: first });
    await page.getByLabel("To", { exact: true }).selectOption({ index: second });
    await expect(changes(page)).toContainText("+only in vim");
    await expect(changes(page)).not.toContainText("data.bin");
  });

  await test.step("Checkpoint now says which checkpoint holds the files", async () => {
    write(join(path, "later.txt"), "later\n");
    await page.getByRole("button", { name: "Session actions" }).click();
    await page.getByRole("menuitem", { name: "Checkpoint now" }).click();
    const shownText = await page.getByText(/(Saved as|still as in) checkpoint/).textContent();
    expect(shownText).toContain(`checkpoint ${await waitForCheckpoint(andon, id)}.`);
  });
});

test("Pi is scrubbed back, forked, rewound and the rewind undone, with its conversation", async ({
  machine,
  model,
  page,
}) => {
  await machine.serve();
  const { id, path } = await machine.start({ agent: "pi", title: "Opening hours", approvals: "auto" });
  await page.goto(await machine.link(`/sessions?session=${id}`));
  const turn = async (prompt: string, reply: string, command?: string) => {
    await model.script(...(command ? [run(command)] : []), say(reply));
    await page.getByRole("textbox", { name: "Message" }).fill(prompt);
    await page.keyboard.press("Enter");
    await expect(chat(page)).toContainText(reply);
    await expect(chat(page)).not.toContainText("Working…");
  };

  await turn(
    "Add the weekdays",
    "Weekdays are in.",
    "printf 'Mon-Fri\\r\\n\\000' > hours.bin; echo Weekdays >> README.md",
  );
  const first = await waitForCheckpoint(machine, id);
  const early = filesIn(path);
  await turn("Add the zeppelin", "It has landed.", "rm hours.bin; mkdir deep; echo Airship > deep/more.txt");
  await waitForCheckpoint(machine, id);
  const late = filesIn(path);

  await test.step("the diff shows one turn", async () => {
    await openTab(page, "Diff");
    await page.getByLabel("Show").selectOption("Turn 2");
    await expect(changes(page)).toContainText("+Airship");
    await expect(changes(page)).not.toContainText("+Weekdays");
    await page.getByLabel("Show").selectOption("all");
  });

  await test.step("a search opens the moment of its hit", async () => {
    await page.keyboard.press("Control+k");
    await page.keyboard.type("weekdays are");
    await expect(dialog(page).getByRole("option")).toContainText("Weekdays are in.");
    await audit(page);
    await page.keyboard.press("Enter");
    await expect(chat(page)).toContainText("Weekdays are in.");
    await expect(chat(page)).not.toContainText("zeppelin");
    await expect(page.getByRole("textbox", { name: "Message" })).toHaveCount(0);
  });

  await test.step("a fork has the files and the conversation of its checkpoint", async () => {
    await live(page).click();
    await stepBackTo(page, `Checkpoint ${first}, after turn 1`);
    await expect(chat(page)).not.toContainText("zeppelin");
    expect(filesIn(await fork(page, machine, id))).toEqual(early);
    await turn("And now?", "The fork answers.");
    expect(await model.lastConversation()).toContain("Add the weekdays");
    expect(await model.lastConversation()).not.toContain("zeppelin");
    await page.getByRole("button", { name: "Read it" }).click();
  });

  await test.step("a rewind and its undo both change the files and the conversation", async () => {
    await timeline(page).getByRole("button", { name: "Rewind…" }).click();
    await expect(dialog(page)).toContainText("The conversation goes back");
    await dialog(page).getByRole("button", { name: "Rewind", exact: true }).click();
    await expect(timeline(page)).toContainText(`The files and the conversation are back at checkpoint ${first}.`);
    expect(filesIn(path)).toEqual(early);
    await expect(chat(page)).toContainText("Weekdays are in.");
    await expect(chat(page)).not.toContainText("zeppelin");

    await timeline(page).getByRole("button", { name: "Undo" }).click();
    await expect(chat(page)).toContainText("It has landed.");
    expect(filesIn(path)).toEqual(late);
    await turn("What did I ask?", "You asked for an airship.");
    expect(await model.lastConversation()).toContain("Add the zeppelin");
  });
});

test("a full-screen program plays from keyframes, past idle time and damage, and ends live", async ({
  andon,
  page,
}) => {
  const flood = `awk 'BEGIN { for (n = 0; n < 40000; n++) printf "\\033[%d;1Hrow %d\\033[K", 3 + n % 10, n }'`;
  const program = `printf '\\033[?1049h\\033[1;5HDrawn once'; ${flood}; printf '\\033[20;1HResting'; read x; printf 'Woke'; read x`;
  const { id } = await andon.start({ command: ["sh", "-c", program], cols: 80, rows: 24 });
  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(screen(page)).toContainText("Resting");
  await expect.poll(() => andon.recording(id)).toContain("Resting");
  const resting = await terminalRows(page);
  const moment = new Date().toISOString();
  await andon.request("POST", `/sessions/${id}/input`, { keys: "\r" });
  await expect(screen(page)).toContainText("Woke");

  await page.goto(`${andon.core.url}/sessions?session=${id}&at=${moment}`);
  await expect.poll(() => terminalRows(page)).toEqual(resting);

  const dayBefore = new Date(Date.parse(moment) - 86_400_000).toISOString();
  await page.goto(`${andon.core.url}/sessions?session=${id}&at=${dayBefore}`);
  await expect(page.getByText("Nothing had been printed yet")).toBeVisible();
  await timeline(page).getByLabel("Speed").selectOption("64");
  await timeline(page).getByRole("button", { name: "Play" }).click();
  await expect(live(page)).toHaveAttribute("aria-pressed", "true");
  await expect(screen(page)).toContainText("Woke");

  await andon.request("POST", `/sessions/${id}/stop`);
  const segment = join(andon.data, "sessions", id, "recording", "0000000001.rec");
  truncateSync(segment, statSync(segment).size - 1);
  await page.goto(`${andon.core.url}/sessions?session=${id}&at=${new Date().toISOString()}`);
  await expect(page.getByText("the recording was cut short here")).toBeVisible();
  await expect(screen(page)).toContainText("Drawn once");

  await page.goto(`${andon.core.url}/sessions?session=${id}&at=yesterday`);
  await expect(page.getByRole("alert")).toContainText("neither a time nor an event's number");
});
