import { useMemo } from "react";
import type { Comment, Diff, Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { useSessions } from "../../state/sessions/store";
import { useEditors } from "./editors";
import { groupBy } from "./groupBy";
import { isDraft, placeComments } from "./placed-comments";
import type { useDiff } from "./useDiff";
import { useViewed } from "./useViewed";

export type Review = ReturnType<typeof useReview>;

/** Combines a diff with its comments, the files that are viewed or folded, and predicted merge conflicts. */
export function useReview(
  session: Session,
  view: ReturnType<typeof useDiff> & { diff: Diff },
  savedComments?: Comment[],
) {
  const { diff, files } = view;
  // Commenting and landing are possible only on the full diff of the current files.
  const editable = view.allWork && canWrite();
  const editing = useEditors((all) => (editable ? all.open[session.id] : undefined));
  const partial = diff.files_omitted > 0;
  const placedComments = useMemo(
    () => placeComments({ savedComments: savedComments ?? [], editing: editing ?? [], files, partial }),
    [savedComments, editing, files, partial],
  );
  const saved = useMemo(() => placedComments.filter(({ editing }) => !editing), [placedComments]);
  return {
    ...view,
    ...useViewed(view.name, files, diff.tree),
    session,
    editable,
    placedComments,
    drafts: saved.filter(({ comment }) => isDraft(comment)),
    commentsOn: useMemo(() => groupBy(saved, ({ comment }) => comment.path), [saved]),
    conflictsOn: useMemo(
      () => conflictsByPath(view.allWork ? session.conflicts : []),
      [view.allWork, session.conflicts],
    ),
  };
}

/** Returns, for each path, the names of the sessions or the base that it would conflict with. */
function conflictsByPath(conflicts: Session["conflicts"]) {
  const { byId } = useSessions.getState();
  const entries = conflicts.flatMap(({ session_id, paths }) => {
    const other = session_id ? `“${byId.get(session_id)?.title ?? session_id}”` : "the base";
    return paths.map((path) => ({ path, other }));
  });
  return groupBy(entries, ({ path }) => path);
}
