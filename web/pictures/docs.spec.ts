// Makes the pictures in docs/images.
import { join } from "node:path";
import { card, changes, chat } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import { createSampleSessions } from "./scene";

const file = (name: string) => ({ path: join(import.meta.dirname, "../../docs/images", `${name}.png`) });

test("the manual's screenshots", async ({ machine, model, page }) => {
  const { approving } = await createSampleSessions(machine, model);
  const approve = chat(page).getByRole("button", { name: "Approve" });
  await page.setViewportSize({ width: 1360, height: 820 });
  await page.goto(await machine.link(`/sessions?session=${approving}`));
  await expect(approve).toBeEnabled();
  await expect(card(page, "Git status")).toContainText("retry.go");
  await expect(page.getByRole("slider", { name: "Moment" })).toBeVisible();
  await page.screenshot(file("workspace"));

  await page.getByRole("button", { name: "New", exact: true }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Agent").selectOption("pi");
  await dialog.getByLabel("Prompt").fill("Log every webhook that is dropped, with its address and its last error.");
  await dialog.getByLabel("Repository").fill("/code/shop");
  await dialog.getByLabel("Prompt").focus();
  await dialog.screenshot(file("new-session"));
  await page.keyboard.press("Escape");

  await page.emulateMedia({ colorScheme: "light" });
  await page.getByRole("tab", { name: "Diff" }).click();
  await page.keyboard.press("]");
  await expect(changes(page)).toContainText("one limit");
  await expect(changes(page).locator("[data-token]").first()).toBeVisible();
  await page.screenshot(file("review"));

  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("tab", { name: "Chat" }).click();
  await page.setViewportSize({ width: 390, height: 720 });
  await expect(page.getByRole("tab", { name: "Details" })).toBeVisible();
  await expect(approve).toBeEnabled();
  await page.screenshot(file("phone"));
});
