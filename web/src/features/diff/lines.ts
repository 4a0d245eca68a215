import type { Comment, FileDiff } from "../../api/types";
import { type Line, parsePatch } from "../../ui/patch";

export type Side = "old" | "new";

// A file that is unchanged after a poll is still the same object, so it is parsed only once.
const parsed = new WeakMap<FileDiff, Line[]>();

export function linesOf(file: FileDiff): Line[] {
  const lines = parsed.get(file) ?? withStableIds(parsePatch(file.patch));
  parsed.set(file, lines);
  return lines;
}

/**
 * Gives each line an id that stays the same when lines are added above it: its distance from the nearest preceding line
 * whose text is unique. The base's line numbers can't serve as ids, because a new file has no lines in the base.
 */
function withStableIds(lines: Line[]): Line[] {
  const nameOf = ({ kind, text }: Line) => `${kind} ${text}`;
  const counts = new Map<string, number>();
  for (const name of lines.map(nameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  let landmark = { name: "", index: 0 };
  return lines.map((line, index) => {
    const name = nameOf(line);
    if (line.kind !== "hunk" && counts.get(name) === 1) landmark = { name, index };
    return { ...line, id: `${index - landmark.index} ${landmark.name}` };
  });
}

export const numberOn = (side: Side | undefined, line: Line) => (side === "old" ? line.before : line.after);

/** One row of a split view. */
export interface Pair {
  old?: Line;
  new?: Line;
}

/** Pairs each run of deleted lines with the added lines that follow it. */
export function pairsOf(lines: readonly Line[]): Pair[] {
  const pairs: Pair[] = [];
  let unpaired: Pair[] = [];
  let paired = 0;
  for (const line of lines) {
    if (line.kind === "deleted") {
      const pair = { old: line };
      pairs.push(pair);
      unpaired.push(pair);
    } else if (line.kind === "added") {
      const pair = unpaired[paired++];
      if (pair) pair.new = line;
      else pairs.push({ new: line });
    } else {
      pairs.push({ old: line, new: line });
      if (line.kind !== "remark") {
        unpaired = [];
        paired = 0;
      }
    }
  }
  return pairs;
}

export const lineName = ({ side, line }: Pick<Comment, "side" | "line">) =>
  `${side === "old" ? "old line" : "line"} ${line}`;
