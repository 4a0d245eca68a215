import { defineConfig } from "@playwright/test";
import suite from "../playwright.config";

export default defineConfig({ ...suite, testDir: ".", outputDir: "../test-results", workers: 1, timeout: 900_000 });
