import { GitMerge } from "lucide-react";

/** An icon for a predicted merge conflict. It is not amber, because a prediction does not need the user's attention. */
export function ConflictMark() {
  return (
    <span className="conflict-mark" role="img" aria-label="Will conflict" title="Will conflict">
      <GitMerge size={13} />
    </span>
  );
}
