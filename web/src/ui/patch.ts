/** One line of a patch. */
export interface Line {
  /** An id that is unique within the file. */
  id: string;
  kind: "hunk" | "same" | "added" | "deleted" | "remark";
  text: string;
  before?: number;
  after?: number;
}

/** A longer line is truncated, with a note of how much is missing. */
export const maxLineLength = 1000;

const hunkHeader = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/**
 * Parses the hunks of one file's patch, which may be truncated. It skips the headers, since the
 * API gives the paths.
 */
export function parsePatch(patch: string): Line[] {
  const lines: Line[] = [];
  let before = 0;
  let after = 0;
  let inHunk = false;
  const add = (line: Omit<Line, "id">) => lines.push({ ...line, id: String(lines.length) });

  for (const raw of patch.split("\n")) {
    const header = hunkHeader.exec(raw);
    const text = shorten(raw.slice(1));
    if (header) {
      before = Number(header[1]);
      after = Number(header[2]);
      inHunk = true;
      add({ kind: "hunk", text: shorten(raw) });
    } else if (raw.startsWith("diff ")) {
      // A file that became a symlink has two patches in one.
      inHunk = false;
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
  if (text.length <= maxLineLength) return text;
  // The cut may split a surrogate pair.
  const start = text.slice(0, maxLineLength).replace(/\p{Cs}$/u, "");
  return `${start} … ${(text.length - start.length).toLocaleString("en")} more characters`;
}
