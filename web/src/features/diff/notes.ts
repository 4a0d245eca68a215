// Where comments belong in the diff as it is now.
import type { Comment, FileDiff } from "../../api/types";
import type { Line } from "../../ui/patch";
import { linesOf, numberOn } from "./lines";

/** A comment, kept or being written. */
export interface Note {
  key: string;
  /** Its path and line are today's. */
  comment: Comment;
  writing: boolean;
  /** It is not where the core has it. */
  moved: boolean;
  /** Its line has left the diff. A line whose patch is not loaded may still be there. */
  outdated: boolean;
  file?: FileDiff;
  line?: Line;
}

export const isDraft = (comment: Comment) => !comment.message_id;

interface Sources {
  kept: readonly Comment[];
  writing: readonly Comment[];
  files: readonly FileDiff[];
  /** The diff has files that it does not list. */
  partial: boolean;
}

export function notesOf({ kept, writing, files, partial }: Sources): Note[] {
  const byPath = new Map<string | undefined, FileDiff>([
    ...files.map((file) => [file.old_path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const place = (comment: Comment, writing: boolean): Note => {
    const file = byPath.get(comment.path);
    const line = file && follow(comment, linesOf(file));
    const now = { path: file?.path ?? comment.path, line: (line && numberOn(comment.side, line)) ?? comment.line };
    return {
      key: `\0${writing ? "writing" : "kept"} ${comment.id}`,
      comment: { ...comment, ...now },
      writing,
      moved: now.path !== comment.path || now.line !== comment.line,
      outdated: !line && !(file ? file.omitted : partial),
      file,
      line,
    };
  };
  return [...kept.map((comment) => place(comment, false)), ...writing.map((comment) => place(comment, true))];
}

/** A line that is indented anew is the same line. A very long one is known by its start. */
const gist = (text: string) => text.trim().slice(0, 500);

/** The nearest line with the comment's excerpt. Without an excerpt, only the number is left to go by. */
function follow({ side, line: number, excerpt }: Comment, lines: readonly Line[]): Line | undefined {
  if (!excerpt) return lines.find((line) => numberOn(side, line) === number);
  const wanted = gist(excerpt);
  let nearest: Line | undefined;
  let least = Infinity;
  for (const line of lines) {
    const distance = Math.abs((numberOn(side, line) ?? Infinity) - number);
    if (distance < least && gist(line.text) === wanted) [nearest, least] = [line, distance];
  }
  return nearest;
}
