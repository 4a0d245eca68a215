import { useMemo } from "react";
import type { Comment, Diff, Session } from "../../api/types";
import { mayAct } from "../../state/connection/access";
import { useSessions } from "../../state/sessions/store";
import { useWriting } from "./editors";
import { groupBy } from "./groupBy";
import { isDraft, notesOf } from "./placed-comments";
import type { useDiff } from "./useDiff";
import { useViewed } from "./useViewed";

export type Review = ReturnType<typeof useReview>;

/** A diff, with all that the reader and the forecast have put on it. */
export function useReview(session: Session, view: ReturnType<typeof useDiff> & { diff: Diff }, kept?: Comment[]) {
  const { diff, files } = view;
  // Comments and landing are for the work as it is now.
  const open = view.allWork && mayAct();
  const writing = useWriting((all) => (open ? all.open[session.id] : undefined));
  const partial = diff.files_omitted > 0;
  const notes = useMemo(
    () => notesOf({ kept: kept ?? [], writing: writing ?? [], files, partial }),
    [kept, writing, files, partial],
  );
  const saved = useMemo(() => notes.filter(({ writing }) => !writing), [notes]);
  return {
    ...view,
    ...useViewed(view.name, files, diff.tree),
    session,
    open,
    notes,
    drafts: saved.filter(({ comment }) => isDraft(comment)),
    commentsOn: useMemo(() => groupBy(saved, ({ comment }) => comment.path), [saved]),
    clashesOn: useMemo(() => clashesOf(view.allWork ? session.conflicts : []), [view.allWork, session.conflicts]),
  };
}

/** By path, whom the file would conflict with. */
function clashesOf(conflicts: Session["conflicts"]) {
  const { byId } = useSessions.getState();
  const clashes = conflicts.flatMap(({ session_id, paths }) => {
    const other = session_id ? `“${byId.get(session_id)?.title ?? session_id}”` : "the base";
    return paths.map((path) => ({ path, other }));
  });
  return groupBy(clashes, ({ path }) => path);
}
