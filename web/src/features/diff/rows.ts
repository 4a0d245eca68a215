import type { FileDiff } from "../../api/types";
import { type Line, parsePatch } from "../../ui/patch";

export type Row = { key: string; file: FileDiff } & (
  | { kind: "file"; folded: boolean }
  | { kind: "line"; line: Line }
  | { kind: "note"; text: string }
  | { kind: "omitted" }
);

// A file that a poll finds unchanged keeps its identity, and so is parsed once.
const bodies = new WeakMap<FileDiff, Row[]>();

/** Lays all files out as one list. */
export function rowsOf(files: readonly FileDiff[], folded: ReadonlySet<string>): Row[] {
  return files.flatMap((file) => {
    const head: Row = { kind: "file", key: file.path, file, folded: folded.has(file.path) };
    if (head.folded) return [head];
    const body = bodies.get(file) ?? bodyOf(file);
    bodies.set(file, body);
    return [head, ...body];
  });
}

function bodyOf(file: FileDiff): Row[] {
  const key = (name: string) => `${file.path}\0${name}`;
  const note = (text: string): Row => ({ kind: "note", key: key("note"), file, text });
  if (file.binary) return [note("Binary file")];
  if (file.omitted) return [{ kind: "omitted", key: key("omitted"), file }];

  const rows = parsePatch(file.patch).map((line): Row => ({ kind: "line", key: key(line.id), file, line }));
  if (file.truncated) return [...rows, note("This patch is too large to show whole. That was its start.")];
  if (rows.length > 0) return rows;
  return [note(file.change === "renamed" ? "Renamed, with no other change" : "Empty file")];
}

export function heightOf(row: Row): number {
  return row.kind === "line" ? 20 : row.kind === "file" ? 36 : 44;
}
