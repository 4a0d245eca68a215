import { ChevronDown, ChevronRight } from "lucide-react";
import type { FileDiff } from "../../api/types";
import { FileName } from "../../ui/FileName";
import { printable } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { FileBadges } from "./FileBadges";
import type { Review } from "./useReview";

interface HeadingProps {
  review: Review;
  file: FileDiff;
  onFold(file: FileDiff): void;
  onView(file: FileDiff): void;
}

export function FileHeading({ review, file, onFold, onView }: HeadingProps) {
  const folded = review.folded.has(file.path);
  const Chevron = folded ? ChevronRight : ChevronDown;
  return (
    <div className="diff-file row">
      <button type="button" className="grow row" data-stop aria-expanded={!folded} onClick={() => onFold(file)}>
        <Chevron size={14} className="dim" />
        <FileName path={file.path} />
        {file.change !== "modified" && <span className="tag wide-only">{file.change}</span>}
        {file.old_path && <span className="clip dim">from {printable(file.old_path)}</span>}
        <span className="grow" />
        <FileBadges review={review} files={[file]} wide />
        <LinesChanged additions={file.additions} deletions={file.deletions} />
      </button>
      <label className="row dim">
        <input
          type="checkbox"
          aria-label={`Viewed ${printable(file.path)}`}
          checked={review.viewed.has(file.path)}
          onChange={() => onView(file)}
        />
        Viewed
      </label>
    </div>
  );
}
