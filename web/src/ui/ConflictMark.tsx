import { GitMerge } from "lucide-react";

/** Says that work will not merge. It is only a forecast, so it is never amber. */
export function ClashMark() {
  return (
    <span className="clash-mark" role="img" aria-label="Will conflict" title="Will conflict">
      <GitMerge size={13} />
    </span>
  );
}
