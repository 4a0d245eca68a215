import { join } from "node:path";
import { write } from "./harness/andon";
import { numberedLines } from "./harness/data";
import { card, changes, focusTerminal, screen } from "./harness/page";
import { expect, test } from "./harness/test";

test("every oddly named file opens from Git status", async ({ andon, page }) => {
  const { id, path } = await andon.start();
  const names = ["项目.txt", "a space", 'a"quote', "new\nline", "-dash"];
  for (const [index, name] of names.entries()) write(join(path, name), numberedLines(`file${index}`, 100));
  write(join(path, "picture.png"), Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 0));
  await page.goto(await andon.link(`/sessions?session=${id}`));

  const open = (name: string) => card(page, "Git status").getByRole("button", { name }).click();
  for (const [index, name] of names.entries()) {
    await open(name.replace("\n", "\\n"));
    await expect(page.getByText(`file${index} 0`, { exact: true })).toBeInViewport();
  }
  await open("picture.png");
  await expect(page.getByText("Binary file")).toBeInViewport();
});

test("the reader keeps their place while the diff grows above it, and across tabs", async ({ andon, page }) => {
  const { id, path } = await andon.start();
  write(join(path, "z.txt"), numberedLines("late", 2000));
  await page.goto(await andon.link(`/sessions?session=${id}&tab=diff`));
  await expect(changes(page)).toContainText("late 0");
  await changes(page).evaluate((list) => list.scrollTo(0, 20_000));
  const line = page.getByText("late 1010", { exact: true });
  const place = await line.boundingBox();

  write(join(path, "a.txt"), numberedLines("early", 300));
  await expect(page.getByText("2 files", { exact: true })).toBeVisible();
  await expect.poll(() => line.boundingBox()).toEqual(place);
  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("tab", { name: "Diff" }).click();
  await expect.poll(() => line.boundingBox()).toEqual(place);
});

test("5,000 files and a 50 MB line: the diff says what it left out, and typing goes on", async ({ andon, page }) => {
  const puppet = await andon.puppet(["-echo"]);
  write(join(puppet.path, "a-huge-line"), "x".repeat(50_000_000));
  for (let n = 0; n < 5000; n++) write(join(puppet.path, `many/${n}.txt`), "text\n");
  await page.goto(await andon.link(`/sessions?session=${puppet.id}&tab=diff`));

  const typist = await page.context().newPage();
  await typist.goto(await andon.link(`/sessions/${puppet.id}/term`));
  await expect(screen(typist)).toContainText("ready");
  await focusTerminal(typist);
  await typist.keyboard.type("still here");
  await expect(screen(typist)).toContainText("still here");

  await expect(page.getByText("5,001 files", { exact: true })).toBeVisible();
  await page.getByRole("button", { name: "Load this file" }).first().click();
  await expect(page.getByText("too large to show whole")).toBeVisible();
  expect(await changes(page).locator("*").count()).toBeLessThan(2000);
});
