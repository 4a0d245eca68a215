import type { NewLanding, Session } from "../../api/types";
import { useDraft } from "../../state/page/drafts";

/** The Land form's values. They are kept until the landing succeeds, so that a failed one can be tried again. */
interface Draft extends Pick<NewLanding, "strategy" | "into" | "message" | "pull_request"> {
  sent?: boolean;
}

/** Returns the Land form's values, and a function that changes some of them. */
export function useLandingDraft({ id, landing, worktree }: Session) {
  const [saved, save] = useDraft<Draft>(`land:${id}`);
  const isUsedUp = saved?.sent && landing?.state !== "failed";
  const draft: Draft = saved && !isUsedUp ? saved : { strategy: "squash", into: worktree?.base };
  return [draft, (part: Draft) => save({ ...draft, sent: false, ...part })] as const;
}
