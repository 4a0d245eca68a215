// Shows every screen and dialog, in both themes, wide and on a phone. SCREENS is a pattern that picks some.
import type { Locator, Page } from "@playwright/test";
import { card, changes, chat, screen } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import type { Race } from "../src/api/types";
import { createSampleSessions } from "./scene";
import { Sheets } from "./sheets";

const racers = `
[agents.careful]
command = ["sh", "-c", "echo 'log.Print(hook.URL, err)' > internal/webhook/drop.go"]
[agents.hasty]
command = ["sh", "-c", "echo 'panic(err)' > internal/webhook/drop.go"]
`;

/** Adds a fake worker, with Docker and labels, to the list of workers that the page receives. */
async function addWorker(page: Page) {
  await page.route("**/api/workers", async (route) => {
    const [own] = (await (await route.fetch()).json()).workers;
    const runtimes = [
      ...own.runtimes.filter(({ name }: { name: string }) => name === "tmux"),
      { name: "docker", sandbox: true },
    ];
    const labels = { gpu: "yes", zone: "eu-west" };
    const other = { ...own, id: "w7k2", name: "build-1", built_in: false, capacity: 8, sessions: 3, labels, runtimes };
    await route.fulfill({ json: { workers: [{ ...own, name: "laptop" }, other] } });
  });
}

test("the tour", async ({ machine, model, page, browser }) => {
  const canvasPage = await browser.newPage({ viewport: { width: 2100, height: 1400 } });
  const sizes = [
    { width: 1280, height: 780, sheets: new Sheets(canvasPage, "wide", { columns: 2, rows: 3, width: 960 }) },
    { width: 390, height: 760, sheets: new Sheets(canvasPage, "phone", { columns: 6, rows: 2, width: 330 }) },
  ];
  const ids = await createSampleSessions(machine, model, racers);
  const failed = await machine.start({ title: "Upgrade the SQL driver", base: "release" });
  const queued = await machine.json<{ id: string }>("POST", "/sessions", { title: "Train", labels: { gpu: "big" } });

  const dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const see = (shown: Locator | string) =>
    expect((typeof shown === "string" ? page.getByText(shown) : shown).filter({ visible: true }).first()).toBeVisible();
  const open = async (address: string, shown: Locator | string) => {
    await page.evaluate((address) => history.pushState(null, "", `/sessions${address}`), address);
    await see(shown);
  };
  const choose = async (id: string, item: string, shown: Locator | string) => {
    await open(`?session=${id}`, page.getByRole("tab"));
    await press("Session actions");
    await page.getByRole("menuitem", { name: item }).click();
    await see(shown);
  };
  const newSession = async (source: string) => {
    await open("?view=table", page.getByRole("table"));
    await press("New");
    await see(dialog);
    const clear = dialog.getByRole("button", { name: "Clear" });
    if (await clear.isVisible()) await clear.click();
    await dialog.getByRole("tab", { name: source }).click();
  };
  const raceForm = async () => {
    await newSession("From bead");
    await dialog.getByLabel("Race several").check();
    await dialog.getByLabel("Entrant 1", { exact: true }).selectOption("hasty");
    await dialog.getByLabel("Entrant 2", { exact: true }).selectOption("careful");
    await see(dialog.getByRole("option", { name: "shop-" }));
  };

  const screens: Record<string, () => Promise<unknown>> = {
    rail: () => open("?view=workspace", "Live ·"),
    chat: () => open(`?session=${ids.approving}`, chat(page).getByRole("button", { name: "Approve" })),
    terminal: () => open(`?session=${ids.shell}`, screen(page).getByText("HEAD")),
    question: () => open(`?session=${ids.asking}`, "Decline"),
    diff: () => open(`?session=${ids.approving}&tab=diff`, changes(page).getByText("PageSize")),
    async comment() {
      await open(`?session=${ids.approving}&tab=diff`, changes(page).getByText("PageSize"));
      await page.getByRole("button", { name: "Comment on line 5", exact: true }).first().click();
    },
    send: () => open(`?session=${ids.approving}&tab=diff`, changes(page)).then(() => press("Send 1 comment")),
    messages: () => open(`?session=${ids.asking}&tab=messages`, chat(page).getByText("Decline")),
    find: () => open(`?session=${ids.shell}`, screen(page)).then(() => press("Find")),
    logs: () => open(`?session=${ids.finished}&tab=logs`, "Work finished"),
    details: () => open(`?session=${ids.approving}&tab=details`, card(page, "Git status").getByText("retry.go")),
    past: () => open(`?session=${ids.shell}&at=${new Date().toISOString()}`, screen(page).getByText("HEAD")),
    landed: () => open(`?session=${ids.landed}`, "It landed"),
    failed: () => open(`?session=${failed.id}`, "It could not start"),
    queued: () => open(`?session=${queued.id}`, "It waits in the queue"),
    alone: () => open(`/${ids.shell}/term`, screen(page).getByText("HEAD")),
    table: () => open("?view=table", page.getByRole("table")).then(() => page.getByLabel("Select all").check()),
    inbox: () => open("?view=inbox", "No rules"),
    backlog: () => open("?view=backlog", "Export orders"),
    async dispatch() {
      await open("?view=backlog", "Export orders");
      if (page.viewportSize()?.width === 390) await press("Dispatch: off");
      await press("Dry run");
      await see("Would start");
    },
    workers: () => open("?view=workers", "build-1"),
    async sandbox() {
      await newSession("Manual");
      await dialog.getByLabel("Agent").selectOption("pi");
      await dialog.getByLabel("Runtime").selectOption("docker");
    },
    raceForm,
    async race() {
      const { races } = await machine.json<{ races: Race[] }>("GET", "/races");
      if (races[0]) return open(`?view=races&race=${races[0].id}`, "log.Print");
      await raceForm();
      await press("Start the race");
      await see("Done: pick one to land");
      await see("log.Print");
    },
    races: () => open("?view=races", "New race"),
    checkpoint: () => choose(ids.finished, "Checkpoint now", page.getByRole("status").getByText(/checkpoint \d/)),
    land: () => choose(ids.finished, "Land…", "check will run"),
    rewind: () => choose(ids.finished, "Rewind…", "changed since then"),
    fork: () => choose(ids.finished, "Fork…", dialog),
    settings: () => choose(ids.finished, "Approvals and budget…", dialog),
    remove: () => choose(ids.landed, "Remove…", dialog),
    menu: () => open(`?session=${ids.finished}`, chat(page)).then(() => press("Session actions")),
    async palette() {
      await press("Jump to a session or command");
      await dialog.getByRole("combobox").fill("re");
    },
    keys: () =>
      page
        .getByRole("main")
        .press("?")
        .then(() => see(dialog)),
    missing: () => open("?session=gone", "There is no such session"),
    async disconnected() {
      await page.route("**/api/events?*", (route) => route.abort());
      await open(`?session=${ids.shell}`, "Reconnecting to the core");
    },
    async firstRun() {
      await page.unroute("**/api/events?*");
      await page.route("**/api/sessions", async (route) => {
        await route.fulfill({ json: { ...(await (await route.fetch()).json()), sessions: [] } });
      });
      await page.reload();
      await see("Start your first session");
    },
    async signedOut() {
      await page.evaluate(() => localStorage.clear());
      await page.reload();
      await see("signed out");
    },
  };

  const chosen = Object.entries(screens).filter(([name]) => name.match(process.env.SCREENS ?? ""));
  for (const { sheets, ...size } of sizes) {
    await page.setViewportSize(size);
    await addWorker(page);
    await page.goto(await machine.link("/sessions"));
    await see(page.getByRole("banner"));
    for (const [name, show] of chosen) {
      await show().catch((error) => expect.soft(error, `${name}, ${size.width} wide`).toBeUndefined());
      for (const colorScheme of ["dark", "light"] as const) {
        await page.emulateMedia({ colorScheme });
        await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
        await sheets.add(await page.screenshot());
      }
      await page.keyboard.press("Escape");
    }
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await sheets.finish();
  }
});
