import { rail } from "./harness/page";
import { expect, test } from "./harness/test";

test("mistyping the repo five times leaves no session behind, and no alert", async ({ andon, page }) => {
  await page.goto(await andon.link("/sessions"));
  await page.getByRole("button", { name: "New session" }).click();
  const dialog = page.getByRole("dialog");
  const start = async (repo: string) => {
    await dialog.getByLabel("Repository").fill(repo);
    await dialog.getByRole("button", { name: "Start" }).click();
  };

  for (const attempt of [1, 2, 3, 4, 5]) {
    await start(`${andon.repo}-${attempt}`);
    await expect(dialog.getByRole("alert")).toContainText(`shop-${attempt}`);
    await expect.poll(() => andon.sessions()).toEqual([]);
    await expect(dialog.getByRole("alert")).toContainText(`shop-${attempt}`);
  }
  await start(andon.repo);

  await expect(dialog).toBeHidden();
  await expect(rail(page).getByRole("link")).toHaveCount(1);
  expect(await andon.sessions()).toMatchObject([{ repo: andon.repo, waiting: [] }]);
});
