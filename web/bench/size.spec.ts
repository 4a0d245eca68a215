import { gzipSync } from "node:zlib";
import type { Response } from "@playwright/test";
import { screen } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import { report } from "./rows";

const limit = 170;

async function kilobytesOf(scripts: Response[]) {
  const bodies = await Promise.all(scripts.map((script) => script.body()));
  return bodies.reduce((sum, body) => sum + gzipSync(body).length, 0) / 1000;
}

test("size", async ({ andon, page }) => {
  const { id } = await andon.puppet();
  const scripts: Response[] = [];
  page.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response));

  // The signed-out page loads only the code that every page needs for its first paint.
  await page.goto(andon.core.url);
  await expect(page.getByText("This browser is signed out")).toBeVisible();
  const first = await kilobytesOf(scripts.splice(0));

  await page.goto(await andon.link(`/sessions?session=${id}`));
  await expect(screen(page)).toContainText("ready");
  const all = await kilobytesOf(scripts);
  await report(
    {
      name: "The first JavaScript, gzipped",
      andon: `${first.toFixed(1)} KB`,
      target: `at most ${limit} KB`,
      met: first <= limit,
    },
    { name: "  all of it, until a terminal is shown", andon: `${all.toFixed(1)} KB` },
  );
});
