import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

/** Fails the build if the gzipped JavaScript that the first paint needs is larger than `limit` bytes. */
function firstLoadBudget(limit: number): Plugin {
  return {
    name: "first-load-budget",
    writeBundle(_, bundle) {
      const chunks = Object.values(bundle).filter((file) => file.type === "chunk");
      const first = new Set(chunks.filter(({ isEntry }) => isEntry));
      for (const { imports } of first) {
        for (const chunk of chunks) if (imports.includes(chunk.fileName)) first.add(chunk);
      }
      const size = [...first].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
      const report = `the first JavaScript is ${size} bytes gzipped, and the limit is ${limit}`;
      if (size > limit) this.error(`${report}: load more of it lazily`);
      this.info(report);
    },
  };
}

const licenses = "licenses.md";

/** Appends the fonts' licences. Vite lists those of the code that it bundles, but not of fonts that CSS imports. */
function fontLicenses(...packages: string[]): Plugin {
  return {
    name: "font-licenses",
    writeBundle({ dir = "" }) {
      const read = (...path: string[]) => readFileSync(join(...path), "utf8");
      const fonts = packages.map(
        (name) => `\n## ${name}\n\n${read(import.meta.dirname, "node_modules", name, "LICENSE").trim()}\n`,
      );
      // Normalize the line endings. Git would otherwise change them, and the committed file would look stale.
      writeFileSync(join(dir, licenses), [read(dir, licenses), ...fonts].join("").replaceAll("\r\n", "\n"));
    },
  };
}

export default defineConfig({
  plugins: [
    react(),
    firstLoadBudget(170_000),
    fontLicenses("@fontsource-variable/inter", "@fontsource/jetbrains-mono"),
  ],
  build: { license: { fileName: licenses } },
  server: { proxy: { "/api": { target: "http://127.0.0.1:7420", ws: true } } },
  test: { include: ["src/**/*.test.ts"], setupFiles: "src/setup.test-data.ts", testTimeout: 120_000 },
});
