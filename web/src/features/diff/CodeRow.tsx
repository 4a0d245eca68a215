import { nanoid } from "nanoid";
import { DiffLine } from "../../ui/DiffLine";
import type { Line } from "../../ui/patch";
import { occurrencesOf } from "./anchor";
import { openEditor, useEditorToFocus } from "./editors";
import { lineName, linesOf, numberOn, type Side } from "./lines";
import type { Review } from "./useReview";

interface Props {
  review: Review;
  path: string;
  /** The line to show. It is undefined for the empty half of a row in the split view. */
  line?: Line;
  half?: Side;
}

/** Shows one line of the diff. Clicking its line number starts a comment on it. */
export function CodeRow({ review, path, line, half }: Props) {
  if (!line) return <div className="code-row empty" />;
  const side = half ?? (line.kind === "deleted" ? "old" : "new");
  const number = numberOn(side, line);

  const comment = (number: number) => {
    const openOne = review.placedComments.find(
      (placed) => placed.editing && placed.line === line && placed.comment.side === side,
    );
    // The core drops an empty excerpt, so a blank line gets a space, which matches any blank line.
    const excerpt = line.text || " ";
    if (openOne) return useEditorToFocus.setState(openOne.comment.id, true);
    const file = review.files.find((file) => file.path === path);
    const occurrences = file && occurrencesOf(linesOf(file), side, number);
    openEditor(review.session.id, { id: nanoid(), path, side, line: number, excerpt, occurrences, text: "" });
  };
  return (
    <div className="code-row">
      <DiffLine line={line} path={path} side={half} />
      {number !== undefined && review.editable && (
        <button
          type="button"
          tabIndex={-1}
          data-stop={side}
          aria-label={`Comment on ${lineName({ side, line: number })}`}
          onClick={() => comment(number)}
        />
      )}
    </div>
  );
}
