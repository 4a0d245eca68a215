// Works out where each comment belongs in the current diff.
import type { Comment, FileDiff } from "../../api/types";
import type { Line } from "../../ui/patch";
import { occurrencesOf, relocate } from "./anchor";
import { linesOf, numberOn } from "./lines";

/** A saved comment or an open editor, with its position in the current diff. */
export interface PlacedComment {
  key: string;
  /** The comment, with its path, line and occurrences updated to the current diff. */
  comment: Comment;
  editing: boolean;
  /** Whether the position differs from the one that the core has stored. */
  moved: boolean;
  /** Whether the line has changed or left the diff. It is false while the file's patch is not loaded. */
  outdated: boolean;
  file?: FileDiff;
  line?: Line;
}

export const isDraft = (comment: Comment) => !comment.message_id;

interface Sources {
  savedComments: readonly Comment[];
  editing: readonly Comment[];
  files: readonly FileDiff[];
  /** Whether the diff left some files out. */
  partial: boolean;
}

/** Locates the saved comments and the open editors in the diff. */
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
      key: `\0${editing ? "editing" : "saved"} ${comment.id}`,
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
