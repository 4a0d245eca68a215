import fc from "fast-check";
import { expect, test } from "vitest";
import type { Comment, FileDiff } from "../../api/types";
import { linesOf, pairsOf } from "./lines";
import { placeComments } from "./placed-comments";
import { rowsOf } from "./rows";
import { treeNodes } from "./tree";

function fileOf(patch: string, rest?: Partial<FileDiff>): FileDiff {
  return { path: "a", change: "modified", binary: false, additions: 0, deletions: 0, patch, ...rest };
}

function place(comment: Partial<Comment>, file: FileDiff) {
  const savedComments = [{ id: "1", path: "a", line: 1, text: "Why?", ...comment }];
  return placeComments({ savedComments, editing: [], files: [file], partial: false })[0];
}

test("deleted lines stand beside the added ones that follow them, even past a remark", () => {
  const lines = linesOf(fileOf("@@ -1,3 +1,4 @@\n-a\n s\n-b\n\\ No newline\n+c\n+d\n"));
  const sides = pairsOf(lines.slice(1)).map((pair) => `${pair.old?.text ?? ""}|${pair.new?.text ?? ""}`);
  expect(sides).toEqual(["a|", "s|s", "b|c", "No newline|No newline", "|d"]);
});

test("rows have unique keys, which stay the same when lines are added at the top of a new file", () => {
  const keysOf = (patch: string) => rowsOf([fileOf(patch)], new Set(), [], false).map(({ key }) => key);
  const keys = keysOf("@@ -0,0 +1,4 @@\n+a\n+}\n+b\n+}\n");
  expect(new Set(keys).size).toBe(keys.length);
  expect(keysOf("@@ -0,0 +1,6 @@\n+top\n+}\n+a\n+}\n+b\n+}\n").slice(-4)).toEqual(keys.slice(-4));
});

test("a comment follows its line, on its own side, through an indent and a rename", () => {
  const file = fileOf("@@ -1,2 +1,5 @@\n-x\n+x\n+y\n+y\n+  x\n s\n", { path: "b", old_path: "a" });
  const occurrences = [{ line: 3, before: ["y"], after: ["s"] }];
  expect(place({ line: 3, excerpt: "x" }, file)?.outdated, "nothing tells the two apart").toBe(true);
  expect(place({ line: 3, excerpt: "x", occurrences }, file)).toMatchObject({
    moved: true,
    comment: { path: "b", line: 4 },
  });
  expect(place({ line: 3, excerpt: "x", side: "old" }, file)?.line?.kind).toBe("deleted");
  expect(place({ line: 3, excerpt: "y", side: "old" }, file)?.outdated).toBe(true);
});

test("a comment is not called outdated while its patch is left out", () => {
  expect(place({ excerpt: "x" }, fileOf("", { omitted: true }))?.outdated).toBe(false);
});

test("a folder that holds only a folder shares its row, and a closed one hides its files", () => {
  const files = ["a/b/c/1", "a/b/d/2", "a/b/d/3", "e"].map((path) => fileOf("", { path }));
  const rows = treeNodes(files, new Set(["a/b/d/"])).map(({ level, name, files }) => [level, name, files.length]);
  expect(rows).toEqual([
    [1, "a/b", 3],
    [2, "c", 1],
    [3, "1", 1],
    [2, "d", 2],
    [1, "e", 1],
  ]);
});

test("in any patch, rows have unique keys, and each side of a split view keeps its lines in order", () => {
  const line = fc.constantFrom("+a", "+b", "-a", "-b", " a", " b", "\\ No newline", "@@ -9 +9 @@");
  const property = fc.property(fc.array(line, { size: "medium" }), fc.boolean(), (body, split) => {
    const file = fileOf(["@@ -1 +1 @@", ...body].join("\n"));
    const keys = rowsOf([file], new Set(), [], split).map(({ key }) => key);
    expect(new Set(keys).size).toBe(keys.length);
    const [lines, pairs] = [linesOf(file), pairsOf(linesOf(file))];
    expect(pairs.flatMap((pair) => (pair.old?.before ? pair.old : []))).toEqual(lines.filter(({ before }) => before));
    expect(pairs.flatMap((pair) => (pair.new?.after ? pair.new : []))).toEqual(lines.filter(({ after }) => after));
  });
  fc.assert(property);
});

test("a tree has each path once, and a node's parent and name make up its path", () => {
  const path = fc
    .array(fc.constantFrom("a", "b", "a b", "世"), { minLength: 1, maxLength: 4 })
    .map((names) => names.join("/"));
  const property = fc.property(fc.uniqueArray(path), (paths) => {
    const nodes = treeNodes(
      paths.map((path) => fileOf("", { path })),
      new Set(),
    );
    for (const { key, parent, name } of nodes) expect(parent + name).toBe(key.replace(/\/$/, ""));
    expect(nodes.flatMap(({ key }) => (key.endsWith("/") ? [] : key)).sort()).toEqual(paths.toSorted());
  });
  fc.assert(property);
});
