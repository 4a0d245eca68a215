import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { maxLineLength, parsePatch } from "./patch";

const header = 'diff --git "a/x\\ny" "b/x\\ny"\nindex 1..2 100644\n--- "a/x\\ny"\n+++ "b/x\\ny"\n';

test("lines get their numbers, also those that look like headers", () => {
  const patch = `${header}@@ -7,2 +9,2 @@ func f\n same\n--- gone\n+++ new\n\\ No newline at end of file\n`;
  expect(parsePatch(patch).map(({ kind, text, before, after }) => [kind, text, before, after])).toEqual([
    ["hunk", "@@ -7,2 +9,2 @@ func f", undefined, undefined],
    ["same", "same", 7, 9],
    ["deleted", "-- gone", 8, undefined],
    ["added", "++ new", undefined, 10],
    ["remark", "No newline at end of file", undefined, undefined],
  ]);
});

test("ids are unique, also in a file that became a symlink", () => {
  const lines = parsePatch(`${header}@@ -1,2 +0,0 @@\n-a\n-b\n${header}@@ -0,0 +1,2 @@\n+a\n+b\n`);
  expect(new Set(lines.map(({ id }) => id)).size).toBe(6);
});

test("a very long line is cut, and says by how much", () => {
  const [, line] = parsePatch(`@@ -0,0 +1 @@\n+${"x".repeat(maxLineLength + 5000)}`);
  expect(line?.text).toBe(`${"x".repeat(maxLineLength)} … 5,000 more characters`);
});

const awkward = ["a", "b", "", " ", "a\r", "\\ x", "++ b/x", "-- a/x", "@@ -1 +1 @@", "diff --git", "世🪝"];
const content = fc.array(fc.constantFrom(...awkward), { maxLength: 25, size: "max" }).map((lines) => lines.join("\n"));

test("the lines parsed from any git diff match the two files in text and number", () => {
  const cwd = mkdtempSync(join(tmpdir(), "andon-patch-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const property = fc.property(content, content, (before, after) => {
    writeFileSync(join(cwd, "before"), before);
    writeFileSync(join(cwd, "after"), after);
    const { stdout } = spawnSync("git", ["diff", "--no-index", "-U1", "before", "after"], {
      cwd,
      env,
      encoding: "utf8",
    });
    const lines = parsePatch(stdout);
    expect(new Set(lines.map(({ id }) => id)).size).toBe(lines.length);

    const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g)?.map((line) => line.replace("\n", "")) ?? [];
    const patched = linesOf(before);
    for (const line of lines.toReversed()) {
      if (line.before) expect(patched[line.before - 1]).toBe(line.text);
      if (line.kind === "deleted" && line.before) patched.splice(line.before - 1, 1);
    }
    for (const line of lines) {
      if (line.kind === "added" && line.after) patched.splice(line.after - 1, 0, line.text);
      if (line.after) expect(patched[line.after - 1]).toBe(line.text);
    }
    expect(patched).toEqual(linesOf(after));
  });
  fc.assert(property, { numRuns: 40 });
});

test("any patch parses to lines of whole characters within the length limit", () => {
  const line = fc.tuple(
    fc.constantFrom("+", "-", " ", "\\", "@@ -1 +1 @@", "diff "),
    fc.string({ unit: "binary" }),
    fc.nat(300),
  );
  const property = fc.property(fc.array(line), (lines) => {
    const patch = lines.map(([sign, text, times]) => sign + text.repeat(times)).join("\n");
    for (const { text } of parsePatch(`@@ -1 +1 @@\n${patch}`)) {
      expect(text.length).toBeLessThan(maxLineLength + 40);
      expect(text.isWellFormed()).toBe(true);
    }
  });
  fc.assert(property);
});
