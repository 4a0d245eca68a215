import type { NewLanding, Session } from "../../api/types";
import { useDraft } from "../../state/page/drafts";

/** What was chosen and typed in the form. It is kept until that landing has succeeded. */
interface Draft extends Pick<NewLanding, "strategy" | "into" | "message" | "pull_request"> {
  sent?: boolean;
}

export function useLandingDraft({ id, landing, worktree }: Session) {
  const [saved, save] = useDraft<Draft>(`land:${id}`);
  const isUsedUp = saved?.sent && landing?.state !== "failed";
  const draft: Draft = saved && !isUsedUp ? saved : { strategy: "squash", into: worktree?.base };
  return [draft, (part: Draft) => save({ ...draft, sent: false, ...part })] as const;
}
