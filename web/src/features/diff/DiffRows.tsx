import { ChevronDown, ChevronRight } from "lucide-react";
import { memo } from "react";
import type { FileDiff } from "../../api/types";
import { FileName, printable } from "../../ui/FileName";
import { LinesChanged } from "../../ui/figures";
import { highlight } from "./highlight";
import type { Line } from "./patch";

interface HeadingProps {
  file: FileDiff;
  folded: boolean;
  onToggle(path: string): void;
}

export function FileHeading({ file, folded, onToggle }: HeadingProps) {
  const Chevron = folded ? ChevronRight : ChevronDown;
  return (
    <div className="diff-file">
      <button type="button" className="row" aria-expanded={!folded} onClick={() => onToggle(file.path)}>
        <Chevron size={14} className="dim" />
        <FileName path={file.path} />
        {file.change !== "modified" && <span className="tag">{file.change}</span>}
        {file.old_path && <span className="clip dim">from {printable(file.old_path)}</span>}
        <span className="grow" />
        <LinesChanged additions={file.additions} deletions={file.deletions} />
      </button>
    </div>
  );
}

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
