import { GitMerge } from "lucide-react";

/** Says that work will not merge. It is only a forecast, so it is never amber. */
export function ConflictMark() {
  return (
    <span className="conflict-mark" role="img" aria-label="Will conflict" title="Will conflict">
      <GitMerge size={13} />
    </span>
  );
}
