import { ChevronsDownUp, ChevronsUpDown, Columns2, ListTree } from "lucide-react";
import { useState } from "react";
import { openLanding } from "../../state/page/intents";
import { canLand } from "../../state/sessions/actions";
import { Button, IconButton } from "../../ui/Button";
import { plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { useDiffPreferences } from "./preferences";
import { SendDialog } from "./SendDialog";
import type { Review } from "./useReview";

interface Props {
  review: Review;
  split: boolean;
  tree: boolean;
  onTree(): void;
}

export function ReviewBar({ review, split, tree, onTree }: Props) {
  const { session, diff, files, viewed, folded, drafts } = review;
  const [sending, setSending] = useState(false);
  const allFolded = folded.size >= files.length;
  const paths = () => files.map(({ path }) => path);
  return (
    <div className="toolbar review-bar">
      <IconButton icon={ListTree} label="File tree" aria-pressed={tree} onClick={onTree} />
      <span title={`since ${diff.base.slice(0, 7)}`}>{plural(diff.changes.files, "file")}</span>
      <LinesChanged {...diff.changes} />
      <span className="review-progress grow row dim">
        <progress className="wide-only" aria-label="Files viewed" value={viewed.size} max={diff.changes.files} />
        <span className="clip">
          {viewed.size.toLocaleString("en")} viewed
          {diff.files_omitted > 0 && `, ${diff.files_omitted.toLocaleString("en")} left out of this list`}
        </span>
      </span>
      <IconButton
        icon={Columns2}
        className="wide-only"
        label="Split view"
        aria-pressed={split}
        onClick={() => useDiffPreferences.setState({ split: !split })}
      />
      <IconButton
        icon={allFolded ? ChevronsUpDown : ChevronsDownUp}
        label={allFolded ? "Unfold all files" : "Fold all files"}
        onClick={() => review.fold(paths(), !allFolded)}
      />
      <span className="review-actions row">
        {review.editable && drafts.length > 0 && (
          <Button variant="primary" onClick={() => setSending(true)}>
            Send {plural(drafts.length, "comment")}
          </Button>
        )}
        {review.editable && files.length > 0 && canLand(session) && (
          <Button onClick={() => openLanding(session.id, diff.tree)}>Land this diff</Button>
        )}
      </span>
      {sending && <SendDialog review={review} onClose={() => setSending(false)} />}
    </div>
  );
}
