import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

/** Fails the build if the JavaScript that the first paint waits for is over a size, gzipped. */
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

export default defineConfig({
  plugins: [react(), firstLoadBudget(170_000)],
  server: { proxy: { "/api": "http://127.0.0.1:7420" } },
  test: { include: ["src/**/*.test.ts"] },
});
