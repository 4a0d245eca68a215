// Where comments belong in the diff as it is now.
import type { Comment, FileDiff } from "../../api/types";
import type { Line } from "../../ui/patch";
import { occurrencesOf, relocate } from "./anchor";
import { linesOf, numberOn } from "./lines";

/** A comment, kept or being written. */
export interface PlacedComment {
  key: string;
  /** Its path, line and occurrences are today's. */
  comment: Comment;
  editing: boolean;
  /** It is not where the core has it. */
  moved: boolean;
  /** Its line has changed, or left the diff. A line whose patch is not loaded may still be there. */
  outdated: boolean;
  file?: FileDiff;
  line?: Line;
}

export const isDraft = (comment: Comment) => !comment.message_id;

interface Sources {
  savedComments: readonly Comment[];
  editing: readonly Comment[];
  files: readonly FileDiff[];
  /** The diff has files that it does not list. */
  partial: boolean;
}

export function placeComments({ savedComments, editing, files, partial }: Sources): PlacedComment[] {
  const byPath = new Map<string | undefined, FileDiff>([
    ...files.map((file) => [file.old_path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const place = (comment: Comment, editing: boolean): PlacedComment => {
    const file = byPath.get(comment.path);
    const line = file && relocate(comment, linesOf(file));
    const now = { path: file?.path ?? comment.path, line: (line && numberOn(comment.side, line)) ?? comment.line };
    const occurrences = file && line ? occurrencesOf(linesOf(file), comment.side, now.line) : comment.occurrences;
    return {
      key: `\0${editing ? "writing" : "kept"} ${comment.id}`,
      comment: { ...comment, ...now, occurrences },
      editing,
      moved: now.path !== comment.path || now.line !== comment.line,
      outdated: !line && !(file ? file.omitted : partial),
      file,
      line,
    };
  };
  return [...savedComments.map((comment) => place(comment, false)), ...editing.map((comment) => place(comment, true))];
}
