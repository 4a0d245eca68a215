import { expect, test } from "vitest";
import { parsePatch } from "../../ui/patch";
import { occurrencesOf, relocate } from "./anchor";

/** Returns the diff lines of a new file that has one line for each word. */
function linesOf(words: string) {
  const added = words.split(" ").map((word) => `+${word}\n`);
  return parsePatch(`@@ -0,0 +1,${added.length} @@\n${added.join("")}`);
}

/** Comments on a line of one version, and returns its number in another. */
function followed(before: string, line: number, after: string) {
  const occurrences = occurrencesOf(linesOf(before), "new", line);
  const comment = { id: "1", path: "a", line, excerpt: before.split(" ")[line - 1], text: "Why?", occurrences };
  return relocate(comment, linesOf(after))?.after;
}

test.each([
  ["it is changed", "a x b x c", 2, "a y b x c"],
  ["it is deleted", "a x b x c", 2, "a b x c"],
  ["it is changed, and the look-alike takes its number", "a x b x c", 2, "b x c"],
  ["it is changed next to the look-alike", "a x x b", 2, "a y x b"],
  ["the second of two is changed", "a x x b", 3, "a x y b"],
  ["it is changed in one of two identical blocks", "{ { { x } } } { { { x } } }", 4, "{ { { y } } } { { { x } } }"],
  ["it is changed while a look-alike is added", "a x b c d", 2, "a y b c d x"],
])("a comment is outdated when its line has a look-alike and %s", (_, before, line, after) => {
  expect(followed(before, line, after)).toBeUndefined();
});

test.each([
  ["the look-alike is changed", "a x b x c", 2, "a x b y c", 2],
  ["the look-alike takes its number", "a x b x c", 4, "1 2 a x b x c", 6],
  ["identical blocks shift", "{ { { x } } } { { { x } } }", 4, "1 2 3 4 5 6 { { { x } } } { { { x } } }", 10],
  ["lines are added on both sides of it", "a x b", 2, "a 1 x 2 b", 3],
  ["it is alone, and moves", "a b x c d e f g", 3, "a b c d e f g 1 2 3 x", 11],
  ["a look-alike is added above it", "a b x c", 3, "x 1 a b x c", 5],
])("a comment stays with its line when %s", (_, before, line, after, want) => {
  expect(followed(before, line, after)).toBe(want);
});
