import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, type Page } from "@playwright/test";
import type Axe from "axe-core";

declare const axe: typeof Axe;

const source = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

/** Themes differ only in colour, so the light theme is checked only by the rules about colour. */
const passes = [
  { colorScheme: "light", runOnly: ["color-contrast", "link-in-text-block"] },
  { colorScheme: "dark", runOnly: undefined },
] as const;

/**
 * Fails if axe finds anything serious in either theme. With the selector `strictWithin`, it checks only that element,
 * and fails on any finding.
 */
export async function audit(page: Page, { strictWithin = "" } = {}) {
  if (!strictWithin) await expect(page.locator(".button[aria-disabled=true]")).toHaveCount(0);
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(`${readFileSync(source, "utf8")};0`);
  for (const { colorScheme, runOnly } of passes) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    const options: Axe.RunOptions = { resultTypes: ["violations"], ...(runOnly && { runOnly: [...runOnly] }) };
    const violations = await page.evaluate(
      async ({ strictWithin, options }) => (await axe.run(strictWithin || document, options)).violations,
      { strictWithin, options },
    );
    const reported = violations.filter(({ impact }) => strictWithin || impact === "serious" || impact === "critical");
    expect(reported.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme}, ${id}: ${html}`))).toEqual([]);
  }
}
