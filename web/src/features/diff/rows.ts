import type { FileDiff } from "../../api/types";
import type { Line } from "../../ui/patch";
import { groupBy } from "./groupBy";
import { linesOf, type Pair, pairsOf } from "./lines";
import { isDraft, type PlacedComment } from "./placed-comments";

type FileRow = { key: string; file: FileDiff } & (
  | { kind: "file" }
  | { kind: "line"; line: Line }
  | { kind: "pair"; pair: Pair }
  | { kind: "remark"; text: string }
  | { kind: "omitted" }
);

export type Row = FileRow | { key: string; file?: FileDiff; kind: "comment"; placed: PlacedComment };

const bodies = { split: new WeakMap<FileDiff, FileRow[]>(), unified: new WeakMap<FileDiff, FileRow[]>() };

/**
 * Returns the rows of all files as one list. A comment whose line is gone comes first in its file, and a comment whose
 * file is gone comes at the end of the list.
 */
export function rowsOf(
  files: readonly FileDiff[],
  folded: ReadonlySet<string>,
  placedComments: PlacedComment[],
  split: boolean,
): Row[] {
  const byFile = groupBy(withoutEdited(placedComments), ({ file }) => file);
  const cache = split ? bodies.split : bodies.unified;
  const rows = files.flatMap((file): Row[] => {
    const head: Row = { kind: "file", key: file.path, file };
    if (folded.has(file.path)) return [head];
    const body = cache.get(file) ?? bodyOf(file, split);
    cache.set(file, body);
    return [head, ...withComments(body, byFile.get(file))];
  });
  return rows.concat(commentRows(byFile.get(undefined)));
}

/** Leaves out each draft that has an open editor, which is shown instead. */
function withoutEdited(placedComments: PlacedComment[]): PlacedComment[] {
  const edited = new Set(placedComments.filter(({ editing }) => editing).map(({ comment }) => comment.id));
  return placedComments.filter(({ editing, comment }) => editing || !isDraft(comment) || !edited.has(comment.id));
}

function commentRows(placedComments: PlacedComment[] = []): Row[] {
  return placedComments.map((placed) => ({ kind: "comment", key: placed.key, file: placed.file, placed }));
}

function withComments(body: FileRow[], placedComments?: PlacedComment[]): Row[] {
  if (!placedComments) return body;
  const byLine = groupBy(placedComments, ({ line }) => line);
  const under = (row: FileRow) => [...linesIn(row)].flatMap((line) => commentRows(line && byLine.get(line)));
  return [...commentRows(byLine.get(undefined)), ...body.flatMap((row) => [row, ...under(row)])];
}

function linesIn(row: FileRow): Iterable<Line | undefined> {
  return row.kind === "pair" ? new Set([row.pair.old, row.pair.new]) : row.kind === "line" ? [row.line] : [];
}

function bodyOf(file: FileDiff, split: boolean): FileRow[] {
  const key = (name = "") => `${file.path}\0${name}`;
  const remark = (text: string): FileRow => ({ kind: "remark", key: key("remark"), file, text });
  const whole = (line: Line): FileRow => ({ kind: "line", key: key(line.id), file, line });
  const halves = (pair: Pair): FileRow =>
    pair.old && pair.old.before === undefined
      ? whole(pair.old)
      : { kind: "pair", key: key((pair.old ?? pair.new)?.id), file, pair };

  if (file.binary) return [remark("Binary file")];
  if (file.omitted) return [{ kind: "omitted", key: key("omitted"), file }];

  // An added or deleted file has only one side, so it uses the full width.
  const hasSides = file.change !== "added" && file.change !== "deleted";
  const rows = split && hasSides ? pairsOf(linesOf(file)).map(halves) : linesOf(file).map(whole);
  if (file.truncated) return [...rows, remark("This patch is too large to show whole. That was its start.")];
  if (rows.length > 0) return rows;
  return [remark(file.change === "renamed" ? "Renamed, with no other change" : "Empty file")];
}

const heights = { file: 36, line: 20, pair: 20, remark: 44, omitted: 44, comment: 84 };

/** Returns a row's estimated height. Comments and wrapped lines are measured once they are in view. */
export const heightOf = (row: Row) => heights[row.kind];
