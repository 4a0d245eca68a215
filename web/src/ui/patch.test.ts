import { expect, test } from "vitest";
import { longestLine, parsePatch } from "./patch";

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

test("a line keeps its id when lines are added above it", () => {
  const idOfLast = (patch: string) => parsePatch(header + patch).at(-1)?.id;
  expect(idOfLast("@@ -1,0 +1,1 @@\n+top\n@@ -50,1 +51,2 @@\n a\n+b\n")).toBe(idOfLast("@@ -50,1 +50,2 @@\n a\n+b\n"));
});

test("ids are unique, also in a file that became a symlink", () => {
  const lines = parsePatch(`${header}@@ -1,2 +0,0 @@\n-a\n-b\n${header}@@ -0,0 +1,2 @@\n+a\n+b\n`);
  expect(new Set(lines.map(({ id }) => id)).size).toBe(6);
});

test("a very long line is cut, and says by how much", () => {
  const [, line] = parsePatch(`@@ -0,0 +1 @@\n+${"x".repeat(longestLine + 5000)}`);
  expect(line?.text).toBe(`${"x".repeat(longestLine)} … 5,000 more characters`);
});
