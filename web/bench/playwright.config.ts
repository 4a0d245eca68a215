import { defineConfig } from "@playwright/test";
import suite from "../playwright.config";

export default defineConfig({
  ...suite,
  testDir: ".",
  outputDir: "../test-results",
  fullyParallel: false,
  workers: 1,
  reporter: "./table.ts",
  // Long enough for a loaded machine, so that only a side that never answers meets it.
  timeout: 600_000,
  use: { ...suite.use, reducedMotion: "no-preference" },
});
