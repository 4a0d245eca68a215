import { ChevronDown, ChevronRight } from "lucide-react";
import type { FileDiff } from "../../api/types";
import { FileName, printable } from "../../ui/FileName";
import { LinesChanged } from "../../ui/figures";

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
