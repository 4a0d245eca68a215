import { type KeyboardEvent, useEffect, useMemo, useState } from "react";
import type { FileDiff } from "../../api/types";
import { Button } from "../../ui/Button";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { CodeRow } from "./CodeRow";
import { CommentCard } from "./CommentCard";
import { FileHeading } from "./FileHeading";
import { focusAbove, focusSide, moveFocus } from "./focus-navigation";
import { heightOf, type Row, rowsOf } from "./rows";
import { useRevealFile } from "./useRevealFile";
import type { Review } from "./useReview";

interface Props {
  review: Review;
  split: boolean;
  /** Whether the file tree covers the diff, as it does on a phone. */
  covered: boolean;
  /** Called with the path of the file at the top of the view. */
  onTopFileChange(path?: string): void;
}

/** Shows the patches and comments of all files as one virtualized list. */
export function Changes({ review, split, covered, onTopFileChange }: Props) {
  const { name, files, folded, placedComments } = review;
  const rows = useMemo(() => rowsOf(files, folded, placedComments, split), [files, folded, placedComments, split]);
  const [focused, setFocused] = useState<string>();
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(rows, heightOf, `diff ${name}`, focused);
  useRevealFile(review, rows, (index) => virtualizer.scrollToIndex(index, { align: "start" }));

  const top = rows[virtualizer.range?.startIndex ?? 0];
  const topPath = top?.file?.path;
  const pinned = top?.kind === "file" ? undefined : top?.file;
  useEffect(() => onTopFileChange(topPath), [topPath, onTopFileChange]);

  /**
   * Wraps an action that may fold a file. Folding removes the file's lines, so the wrapper moves the focus out of them
   * and scrolls back to the file's heading.
   */
  const folding = (change: (file: FileDiff) => void) => (file: FileDiff) => {
    const onHeading = file !== pinned && document.activeElement?.closest(".diff-file");
    if (!onHeading) scroller.current?.focus({ preventScroll: true });
    change(file);
    if (file === pinned) setReturnTo(file.path);
  };
  const [returnTo, setReturnTo] = useState<string>();
  useEffect(() => {
    if (returnTo === undefined) return;
    virtualizer.scrollToIndex(
      rows.findIndex(({ key }) => key === returnTo),
      { align: "start" },
    );
    setReturnTo(undefined);
  }, [returnTo, rows, virtualizer]);
  const heading = {
    review,
    onFold: folding(({ path }) => review.fold([path], !folded.has(path))),
    onView: folding(review.toggleViewed),
  };

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const { currentTarget: list, target, ctrlKey, metaKey, altKey, shiftKey } = event;
    if (target instanceof HTMLTextAreaElement || ctrlKey || metaKey || altKey || shiftKey) return;
    const file = target === list ? top?.file : rows.find(({ key }) => key === focused)?.file;
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveFocus(list, 1),
      ArrowUp: () => moveFocus(list, -1),
      ArrowLeft: () => focusSide("old"),
      ArrowRight: () => focusSide("new"),
      v: () => file && heading.onView(file),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]?.();
  };

  const content = (row: Row, index: number) => {
    switch (row.kind) {
      case "file":
        return <FileHeading {...heading} file={row.file} />;
      case "line":
        return <CodeRow review={review} path={row.file.path} line={row.line} />;
      case "pair":
        return (
          <div className="diff-pair">
            <CodeRow review={review} path={row.file.path} line={row.pair.old} half="old" />
            <CodeRow review={review} path={row.file.path} line={row.pair.new} half="new" />
          </div>
        );
      case "comment": {
        const moveFocusOut = () => scroller.current && focusAbove(scroller.current, index, row.placed.comment.side);
        return <CommentCard review={review} placed={row.placed} onLeave={moveFocusOut} />;
      }
      case "remark":
        return <p className="diff-remark row dim">{row.text}</p>;
      case "omitted":
        return (
          <p className="diff-remark row dim">
            Left out for its size
            <Button
              small
              disabled={review.requestedPaths.includes(row.file.path)}
              onClick={() => review.requestFile(row.file.path)}
            >
              Load this file
            </Button>
          </p>
        );
    }
  };

  return (
    <div className="diff column" inert={covered}>
      {pinned && (
        <div className="diff-pinned">
          <FileHeading {...heading} file={pinned} />
        </div>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: needed for keyboard scrolling */}
      <section ref={scroller} className="scroller" aria-label="Changes" tabIndex={0} onKeyDown={onKeyDown}>
        <div className="mono" style={canvas}>
          {visible.map(({ row, index, style }) => (
            // biome-ignore lint/a11y/noStaticElementInteractions: it only notes which row has the focus
            <div
              key={row.key}
              ref={virtualizer.measureElement}
              data-index={index}
              style={{ ...style, height: undefined }}
              onFocus={() => setFocused(row.key)}
            >
              {content(row, index)}
            </div>
          ))}
        </div>
      </section>
    </div>
  );
}
