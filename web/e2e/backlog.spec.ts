import { join } from "node:path";
import type { Page } from "@playwright/test";
import type { EventPage } from "../src/api/types";
import { write } from "./harness/andon";
import { serveBeads } from "./harness/beads";
import { card } from "./harness/page";
import { audit, expect, test } from "./harness/test";

const backlog = "/sessions?view=backlog";
const beadsOn = (page: Page) => page.getByRole("region", { name: "Beads", exact: true });

test("dispatch is off until it is turned on, and a dry run and a pause start nothing", async ({ machine, page }) => {
  await serveBeads(machine, [
    { id: "shop-1", title: "Retry webhooks", priority: 1, labels: ["api"], description: "wait" },
    { id: "shop-2", title: "Paginate orders", priority: 2, labels: ["api"] },
    { id: "shop-3", title: "Redraw the logo", priority: 0 },
    { id: "shop-4", title: "Sign webhooks", labels: ["api"], blockedBy: ["shop-1"] },
  ]);
  await page.goto(await machine.link(backlog));
  const dispatch = page.getByRole("complementary", { name: "Dispatch" });
  const press = (name: string) => dispatch.getByRole("button", { name }).dblclick();
  await expect(beadsOn(page)).toContainText("Blocked by shop-1");
  await expect(dispatch.getByRole("status")).toHaveText("Off");
  await expect(dispatch.getByLabel("Land without review")).toBeDisabled();

  await dispatch.getByLabel("Agent").selectOption("standin");
  await dispatch.getByLabel("At a time").fill("1");
  await dispatch.getByLabel("With all of these labels").fill("api");
  await press("Dry run");
  await expect(card(page, "Would start")).toHaveText("Would startshop-1Retry webhooks");
  await audit(page);
  expect(await machine.sessions()).toEqual([]);

  await press("Turn on");
  await expect(dispatch.getByRole("status")).toHaveText("On1 of 1 in progress");
  await expect(page.getByRole("button", { name: "Running 1" })).toBeVisible();
  await press("Pause");
  await expect(dispatch.getByRole("status")).toContainText("Paused");
  await dispatch.getByLabel("At a time").fill("2");
  await press("Save");
  await expect(dispatch.getByRole("status")).toHaveText("Paused1 of 2 in progress");
  await press("Drain");
  await expect(dispatch.getByRole("status")).toContainText("Draining");
  expect((await machine.json<EventPage>("GET", "/events?type=dispatch")).events).toHaveLength(4);
  expect(await machine.sessions()).toMatchObject([{ bead: "shop-1", dispatched: true }]);

  await beadsOn(page).getByRole("link", { name: "Retry webhooks" }).click();
  await expect(card(page, "Assignment")).toContainText("shop-1");
});

test("a bead that is closed before its work lands says so, and its title stays text", async ({ machine, page }) => {
  const markup = "<img src=x onerror=window.flag=1>";
  const bd = await serveBeads(machine, [
    { id: "shop-1", title: markup, labels: [markup] },
    { id: "shop-2", title: "Build on it", blockedBy: ["shop-1"] },
  ]);
  await page.goto(await machine.link(backlog));
  await beadsOn(page).getByRole("button", { name: markup }).dblclick();
  await expect(page.getByRole("listbox").getByRole("option", { selected: true })).toContainText(markup);
  await page.keyboard.press("Enter");
  await expect(card(page, "Assignment")).toContainText(markup);
  await page.getByRole("link", { name: "Table" }).click();
  await expect(page.getByRole("table")).toContainText(`shop-1 ${markup}`);

  const [{ id = "", worktree } = {}] = await machine.sessions();
  write(join(worktree?.path ?? "", "work.txt"), "Done\n");
  machine.commit(worktree?.path ?? "");
  bd("close", "shop-1", "--force");
  await machine.request("POST", `/sessions/${id}/stop`);
  await machine.request("DELETE", `/sessions/${id}`);
  await page.getByRole("button", { name: "Open the backlog" }).click();
  await expect(beadsOn(page).getByRole("listitem")).toHaveText([
    "Closed, not merged · 1",
    new RegExp(`${markup}.*its branch is kept`),
    "Blocked · 1",
    /Build on itBlocked by shop-1/,
  ]);
  expect(await page.evaluate(() => "flag" in window)).toBe(false);
});

test("5,000 beads keep the page small, on a phone too", async ({ machine, page }) => {
  await serveBeads(
    machine,
    Array.from({ length: 5000 }, (_, n) => ({ id: `shop-${n}`, title: `Chore number ${n}.` })),
  );
  const elements = () => page.locator("*").count();
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(await machine.link(backlog));
  await expect(page.getByRole("button", { name: "Ready 5,000" })).toBeVisible();
  await beadsOn(page).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(beadsOn(page).getByRole("button").last()).toBeInViewport();
  expect(await elements()).toBeLessThan(1000);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await page.getByRole("searchbox").fill("number 4999.");
  await beadsOn(page).getByRole("button", { name: "shop-4999" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("combobox", { name: "Search the beads" }).clear();
  await expect(dialog).toContainText("The first 50 of 5,000 beads");
  expect(await elements()).toBeLessThan(1000);
  await audit(page);
});

test("without beads the page gives the core's reason, and a manual session starts", async ({ andon, page }) => {
  const refusal = await andon.request("GET", "/beads").catch((error: Error) => error.message);
  const { detail } = JSON.parse(String(refusal).replace("GET /beads: ", ""));
  await page.goto(await andon.link(backlog));
  await expect(page.getByRole("alert")).toContainText(detail);

  const dialog = page.getByRole("dialog");
  await page.keyboard.press("c");
  await expect(dialog).toBeVisible();
  await page.mouse.click(10, 400);
  await expect(dialog).toBeHidden();
  await page.keyboard.press("c");
  await dialog.getByRole("tab", { name: "From bead" }).click();
  await expect(dialog.getByRole("alert")).toContainText(detail);
  await expect(dialog.getByRole("button", { name: "Start" })).toBeDisabled();
  await dialog.getByRole("tab", { name: "Manual" }).click();
  await page.keyboard.press("Enter");
  await expect(card(page, "Assignment")).toContainText("No bead assigned");
});

test("dispatch shows its base, which is the checked-out branch until one is chosen", async ({ machine, page }) => {
  await serveBeads(machine, [{ id: "shop-1", title: "Taken", assignee: "ann" }]);
  await machine.run("dispatch", "on", "--agent", "standin");
  await machine.run("dispatch", "off");
  machine.git(machine.repo, "switch", "-q", "-c", "develop");
  await page.goto(await machine.link(backlog));
  const dispatch = page.getByRole("complementary", { name: "Dispatch" });
  const press = (name: string) => dispatch.getByRole("button", { name }).click();
  const saved = async () => JSON.parse(await machine.run("dispatch", "--json"))[0];

  await expect(dispatch).toContainText("New work starts from develop, and lands there.");
  await press("Turn on");
  await expect.poll(saved).toMatchObject({ enabled: true, base: "develop" });

  await dispatch.getByLabel("Base").fill("main");
  await press("Save");
  await expect(dispatch).toContainText("New work starts from main");
  await press("Turn off");
  await expect(dispatch.getByRole("status")).toHaveText("Off");
  await page.reload();
  await expect(dispatch.getByLabel("Base")).toHaveValue("main");
});
