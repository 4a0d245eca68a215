import { GitMerge, MessageSquare } from "lucide-react";
import type { FileDiff } from "../../api/types";
import { plural } from "../../ui/format";
import type { Review } from "./useReview";

interface Props {
  review: Review;
  files: readonly FileDiff[];
  /** Whether there is room for text beside the icons. */
  wide?: boolean;
}

/** Shows icons for the predicted merge conflicts and the comments of some files. */
export function FileBadges({ review, files, wide }: Props) {
  const comments = files.reduce((sum, { path }) => sum + (review.commentsOn.get(path)?.length ?? 0), 0);
  const others = new Set(files.flatMap(({ path }) => review.conflictsOn.get(path)?.map(({ other }) => other) ?? []));
  const conflict = `Will conflict with ${[...others].join(" and ")}`;
  return (
    <>
      {others.size > 0 && (
        <span className="file-mark conflict-mark" role="img" aria-label={conflict} title={conflict}>
          <GitMerge size={13} />
          {wide && <span className="wide-only">Will conflict</span>}
        </span>
      )}
      {comments > 0 && (
        <span className="file-mark accent" role="img" aria-label={plural(comments, "comment")}>
          <MessageSquare size={13} />
          {comments}
        </span>
      )}
    </>
  );
}
