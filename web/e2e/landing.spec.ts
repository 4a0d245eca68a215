import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Session } from "../src/api/types";
import { write } from "./harness/andon";
import { serveBeads } from "./harness/beads";
import { card, changes, rail } from "./harness/page";
import { audit, expect, test } from "./harness/test";

test("a bead is chosen by keyboard, worked on and landed", async ({ machine, page }) => {
  const bd = await serveBeads(
    machine,
    [
      { id: "shop-1", title: "Log dropped webhooks", priority: 0 },
      { id: "shop-2", title: "Retry failed webhooks", priority: 1, description: "say Backing off" },
      { id: "shop-3", title: "Sign webhooks", priority: 0, blockedBy: ["shop-2"] },
      { id: "shop-4", title: "Batch webhooks", status: "in_progress", assignee: "ada" },
      { id: "shop-5", title: "Paginate orders", priority: 0 },
    ],
    { check: "until [ -e ~/pass ]; do sleep 0.1; done" },
  );
  await page.goto(await machine.link("/sessions"));
  await page.getByRole("button", { name: "New session" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Agent").selectOption("standin");
  await dialog.getByRole("tab", { name: "From bead" }).click();
  await page.keyboard.type("webhooks");
  await expect(dialog.getByRole("listbox").getByRole("option")).toHaveText([
    /shop-1/,
    /shop-2/,
    /Blocked by shop-2/,
    /Taken by ada/,
  ]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");

  await expect(card(page, "Assignment")).toContainText("shop-2P1in progressRetry failed webhooks");
  await expect(card(page, "Beads picked up")).toContainText("shop-2Claimed");
  await expect(rail(page)).toContainText("Retry failed webhooks");
  await expect(page.getByText("Backing off", { exact: true })).toBeVisible();
  const [{ id, worktree }] = (await machine.sessions()) as [Session];
  await expect.poll(async () => (await machine.session(id)).finished).toBe(true);
  write(join(worktree?.path ?? "", "retry.go"), "package shop\n");

  await page.getByRole("button", { name: "Land", exact: true }).click();
  await expect(dialog.getByRole("list", { name: "What lands" })).toContainText("retry.go");
  await expect(dialog).toContainText("check will run");
  await audit(page);
  await dialog.getByLabel("Message").fill("Retry with backoff");
  await dialog.getByRole("button", { name: "Land", exact: true }).dblclick();
  await expect(rail(page)).toContainText("Checking the merge");
  write(join(machine.home, "pass"), "");
  await expect(rail(page)).toContainText("Landed on main");
  await expect(card(page, "Beads picked up")).toContainText("shop-2Closed");
  expect(machine.git(machine.repo, "log", "-1", "--format=%s", "main")).toBe("Retry with backoff\n");
  expect(JSON.parse(bd("show", "shop-2", "--json"))).toMatchObject([{ status: "closed" }]);
  expect(await machine.events(id, "land.requested")).toHaveLength(1);

  await page.reload();
  await page.getByRole("button", { name: "New", exact: true }).click();
  await expect(dialog.getByRole("option", { selected: true, name: "shop-" })).toContainText("shop-1");
  await expect(dialog.getByRole("option", { name: "Sign webhooks" })).toBeEnabled();
});

test("a conflict is forecast, and the failed landing is sent back to the agent", async ({ machine, page }) => {
  await serveBeads(machine, []);
  const first = await machine.start({ title: "Rename the shop" });
  const second = await machine.start({ title: "Describe the shop", agent: "standin" });
  write(join(first.path, "README.md"), "# Store\n");
  write(join(second.path, "README.md"), "# A fine shop\n");
  await page.goto(await machine.link(`/sessions?session=${second.id}`));
  const worktree = card(page, "Worktree");
  await expect(worktree).toContainText("Will conflict with “Rename the shop” in README.md");
  await expect(rail(page).getByRole("img", { name: "Will conflict" })).toHaveCount(2);
  await worktree.getByRole("button", { name: "README.md" }).click();
  await expect(changes(page)).toContainText("# A fine shop");

  await machine.request("POST", `/sessions/${first.id}/land`, {});
  await expect(worktree).toContainText("Will conflict with main in README.md");
  const dialog = page.getByRole("dialog");
  const land = dialog.getByRole("button", { name: "Land", exact: true });
  await page.getByRole("button", { name: "Jump to a session or command" }).click();
  await page.getByRole("option", { name: "Land this session" }).click();
  await expect(dialog).toContainText("This repo has no check");
  await expect(dialog.getByRole("alert")).toContainText("It conflicts with mainREADME.md");
  await dialog.getByLabel("Message").fill("Say what it is");
  await expect(land).toBeEnabled();
  write(join(second.path, "unseen.txt"), "Written after the summary\n");
  await land.click();
  await expect.poll(async () => (await machine.session(second.id)).landing?.reason).toBe("changed");

  const alert = card(page, "Escalations");
  await alert.getByRole("button", { name: "Land again" }).click();
  await expect(dialog.getByLabel("Message")).toHaveValue("Say what it is");
  await land.click();
  await expect(alert).toContainText("Conflicts with main");
  await alert.getByRole("button", { name: "Dismiss" }).click();
  await expect(alert).toContainText("None open");
  expect(await machine.events(second.id, "message.created")).toEqual([]);

  await machine.request("POST", `/sessions/${second.id}/land`, {});
  await expect(alert).toContainText("README.md");
  await audit(page);
  await alert.getByRole("button", { name: "Send back to the agent" }).dblclick();
  await page.getByRole("tab", { name: "Chat" }).click();
  await expect(page.getByRole("tabpanel").getByText("Your work could not land")).toHaveCount(1);
  expect(machine.git(machine.repo, "show", "main:README.md")).toBe("# Store\n");
  expect(existsSync(join(machine.repo, "unseen.txt"))).toBe(false);
});

test("the dialog shows what would land on the chosen branch, with its warnings", async ({ machine, page }) => {
  await serveBeads(machine, []);
  machine.git(machine.repo, "branch", "release");
  write(join(machine.repo, "newer.txt"), "Only main has this\n");
  machine.git(machine.repo, "add", ".");
  machine.git(machine.repo, "commit", "-m", "Newer");
  const session = await machine.start({ title: "Add the cart" });
  const other = await machine.start({ title: "Another cart" });
  write(join(other.path, "cart.go"), "package other\n");
  write(join(session.path, "cart.go"), "package shop\n");
  machine.git(session.path, "add", ".");
  machine.git(session.path, "commit", "-m", "feat: add the cart", "-m", "It holds items.");
  write(join(session.path, ".env.local"), "KEY=1\n");
  await machine.request("POST", `/sessions/${session.id}/comments`, { path: "cart.go", line: 1, text: "Why?" });
  await page.goto(await machine.link(`/sessions?session=${session.id}`));

  await page.getByRole("button", { name: "Land", exact: true }).click();
  const dialog = page.getByRole("dialog");
  const land = dialog.getByRole("button", { name: "Land", exact: true });
  await expect(dialog.getByLabel("Message")).toHaveValue("feat: add the cart\n\nIt holds items.");
  await expect(dialog).toContainText("You have 1 comment on this work that the agent has not been sent.");
  await expect(dialog).toContainText("“Another cart” will conflict with it in cart.go");
  await dialog.getByRole("textbox", { name: "Into" }).fill("nowhere");
  await expect(dialog.getByRole("alert")).toContainText("there is no branch nowhere");
  await dialog.getByRole("textbox", { name: "Into" }).fill("release");
  await expect(dialog.getByRole("list", { name: "What lands" })).toContainText("2 files");
  await expect(land).toBeDisabled();
  await dialog.getByLabel("Land .env.local anyway").check();
  await audit(page);
  await land.click();

  await expect(card(page, "Worktree")).toContainText("Landed on release");
  expect(machine.git(machine.repo, "show", "--name-only", "--format=%s", "release")).toBe(
    "feat: add the cart\n\n.env.local\ncart.go\n",
  );
  expect(machine.git(machine.repo, "ls-tree", "--name-only", "release")).not.toContain("newer.txt");
});
