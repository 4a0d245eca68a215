import "./code.css";
import { memo } from "react";
import { highlight } from "./highlight";
import type { Line } from "./patch";

const signs: Partial<Record<Line["kind"], string>> = { added: "+", deleted: "−" };

export const DiffLine = memo(({ line, path }: { line: Line; path: string }) => {
  const isCode = line.kind !== "hunk" && line.kind !== "remark";
  return (
    <div className={`diff-line ${line.kind}`}>
      <span className="diff-number wide-only">{line.before}</span>
      <span className="diff-number">{line.after}</span>
      <span className="diff-sign">{signs[line.kind]}</span>
      <span>{isCode ? highlight(line.text, path) : line.text}</span>
    </div>
  );
});
