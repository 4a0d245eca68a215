import { existsSync } from "node:fs";
import { join } from "node:path";
import { write } from "./harness/andon";
import { deferred } from "./harness/deferred";
import { expect, test } from "./harness/test";

test("cancelling a bulk removal stops it, and lists what was done", async ({ andon, page }) => {
  for (const title of ["One", "Two", "Three"]) await andon.start({ title });
  const reached = deferred();
  const released = deferred();
  await page.route("**/sessions/*", async (route) => {
    if (route.request().method() === "DELETE") {
      reached.resolve();
      await released.promise;
    }
    await route.fallback();
  });
  await page.goto(await andon.link("/sessions?view=table"));
  await expect(page.getByRole("table").getByRole("link")).toHaveCount(3);
  await page.getByLabel("Select all").check();
  await page.getByRole("button", { name: "Stop 3" }).click();
  await page.getByRole("button", { name: "Remove… 3" }).click();
  const dialog = page.getByRole("dialog");

  await dialog.getByRole("button", { name: "Remove", exact: true }).click();
  await reached.promise;
  await dialog.getByRole("button", { name: "Cancel" }).click();
  released.resolve();

  await expect(dialog.getByRole("heading")).toHaveText("Removed 1 of 3 sessions");
  await expect(dialog.getByText("removed", { exact: true })).toHaveCount(1);
  await expect(dialog.getByText("not removed")).toHaveCount(2);
  expect(await andon.sessions()).toHaveLength(2);
});

test("a forced removal says where a nested repository is kept", async ({ andon, page }) => {
  const session = await andon.start({ title: "Nested" });
  andon.git(session.path, "init", "-q", "app");
  write(join(session.path, "app/main.go"), "only copy\n");
  await page.goto(await andon.link("/sessions?view=table"));
  await page.getByRole("table").getByRole("link", { name: "Nested" }).waitFor();
  await page.getByLabel("Select all").check();
  await page.getByRole("button", { name: "Stop 1" }).click();
  await page.getByRole("button", { name: "Remove… 1" }).click();
  const dialog = page.getByRole("dialog");

  await dialog.getByRole("button", { name: "Remove", exact: true }).click();
  await dialog.getByRole("button", { name: "Save to the trash and remove" }).click();

  const kept = await dialog.getByText("until you delete it").locator("code").textContent();
  await expect(dialog).toContainText("files/app");
  await expect(dialog).not.toContainText("14 days");
  expect(existsSync(join(kept ?? "", "files/app/main.go"))).toBe(true);
});
