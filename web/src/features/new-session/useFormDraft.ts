import { useEffect, useEffectEvent, useState } from "react";
import { readDraft, saveDraft } from "../../state/page/drafts";
import { useStart } from "./useStart";

interface RiskyChoices {
  worktree?: boolean;
  approvals?: string;
}

/**
 * Holds the values of a form that starts a session. They are saved as a draft until the start succeeds, and the draft
 * overrides `defaults`.
 */
export function useFormDraft<Draft extends RiskyChoices>(key: string, defaults: Draft) {
  const [edits, setEdits] = useState(() => readDraft<Partial<Draft>>(key));
  const progress = useStart(() => saveDraft(key, undefined));

  // Two risky choices are never saved: working without a worktree, and approving everything.
  const keep = ({ worktree: _, approvals, ...rest }: Partial<Draft>) =>
    saveDraft(key, approvals === "ask" ? { ...rest, approvals } : rest);

  // The draft is deleted when the core accepts the request, so save it again if the session then fails.
  const failed = progress.problem !== undefined;
  const keepAgain = useEffectEvent(() => edits && keep(edits));
  useEffect(() => {
    if (failed) keepAgain();
  }, [failed]);

  const change = (part: Partial<Draft>) => {
    const next = { ...edits, ...part };
    setEdits(next);
    keep(next);
  };
  const clear = () => {
    setEdits(undefined);
    saveDraft(key, undefined);
  };
  const draft: Draft = { ...defaults, ...edits };
  return { draft, change, clear: edits && clear, progress };
}
