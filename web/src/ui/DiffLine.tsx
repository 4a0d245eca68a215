import "./code.css";
import { memo } from "react";
import { highlight } from "./highlight";
import type { Line } from "./patch";

const signs: Partial<Record<Line["kind"], string>> = { added: "+", deleted: "−" };

/** One line of a diff. With `side`, it is one half of a split view, and shows only that side's line number. */
export const DiffLine = memo(({ line, path, side }: { line: Line; path: string; side?: "old" | "new" }) => {
  const isCode = line.kind !== "hunk" && line.kind !== "remark";
  return (
    <div className={`diff-line ${line.kind}`}>
      {!side && <span className="diff-number wide-only">{line.before}</span>}
      <span className="diff-number">{side === "old" ? line.before : line.after}</span>
      <span className="diff-sign">{signs[line.kind]}</span>
      <span className="diff-text">{isCode ? highlight(line.text, path) : line.text}</span>
    </div>
  );
});
