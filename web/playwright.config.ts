import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || candidates.find((path) => existsSync(path));
  if (!found) throw new Error("chromium is not on PATH: install it, or set CHROMIUM to its path");
  return found;
}

const disabledFeatures = [
  // The address bar's popups are two more pages in each window, and take longer to load than Andon's page.
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"],
  // Chromium uses only the last --disable-features flag, so these repeat Playwright's list. Playwright needs some of
  // them to work, and the others stop Chromium from contacting other hosts.
  ...["AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect", "DestroyProfileOnBrowserClose"],
  ...["HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "ThirdPartyStoragePartitioning"],
  ...["AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"],
  "PreconnectToSearch",
];

export default defineConfig({
  testDir: "e2e",
  fullyParallel: true,
  forbidOnly: true,
  // The tests spend time waiting, so this is one more than the cores of a small machine.
  workers: 3,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 860 },
    colorScheme: "dark",
    // Otherwise a single spinner makes the browser redraw the page 60 times a second.
    reducedMotion: "reduce",
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: ["--disable-gpu", `--disable-features=${disabledFeatures.join()}`],
      ignoreDefaultArgs: ["--hide-scrollbars"],
    },
  },
});
