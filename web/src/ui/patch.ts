/** One line of a patch. */
export interface Line {
  /** Unique in its file. It is counted from the base's line numbers, which later edits don't move. */
  id: string;
  kind: "hunk" | "same" | "added" | "deleted" | "remark";
  text: string;
  before?: number;
  after?: number;
}

/** A longer line is cut, and says so. */
export const longestLine = 1000;

const hunkHeader = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/** Reads the hunks of one file's patch, whole or cut short. Names come from the API, so headers are skipped. */
export function parsePatch(patch: string): Line[] {
  const lines: Line[] = [];
  let before = 0;
  let after = 0;
  let inHunk = false;
  let id = "";
  let repeats = 0;
  const add = (line: Omit<Line, "id">) => {
    const next = `${line.kind} ${before}`;
    repeats = next === id ? repeats + 1 : 0;
    id = next;
    lines.push({ ...line, id: `${id} ${repeats} ${parts}` });
  };
  // A file that became a symlink has two patches in one.
  let parts = 0;

  for (const raw of patch.split("\n")) {
    const header = hunkHeader.exec(raw);
    const text = shorten(raw.slice(1));
    if (header) {
      [before, after, inHunk] = [Number(header[1]), Number(header[2]), true];
      add({ kind: "hunk", text: shorten(raw) });
    } else if (raw.startsWith("diff ")) {
      inHunk = false;
      parts++;
    } else if (!inHunk) {
      if (/^(old|new) mode /.test(raw)) add({ kind: "remark", text: raw });
    } else if (raw[0] === "+") {
      add({ kind: "added", text, after: after++ });
    } else if (raw[0] === "-") {
      add({ kind: "deleted", text, before: before++ });
    } else if (raw[0] === " ") {
      add({ kind: "same", text, before: before++, after: after++ });
    } else if (raw[0] === "\\") {
      add({ kind: "remark", text: text.trim() });
    }
  }
  return lines;
}

function shorten(text: string): string {
  const rest = text.length - longestLine;
  return rest > 0 ? `${text.slice(0, longestLine)} … ${rest.toLocaleString("en")} more characters` : text;
}
