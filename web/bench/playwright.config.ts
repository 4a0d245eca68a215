import { defineConfig } from "@playwright/test";
import suite from "../playwright.config";

export default defineConfig({
  ...suite,
  testDir: ".",
  outputDir: "../test-results",
  fullyParallel: false,
  workers: 1,
  reporter: "./table.ts",
  // This is long enough for a loaded machine, so only a side that never answers reaches it.
  timeout: 600_000,
  use: { ...suite.use, reducedMotion: "no-preference" },
});
