import { useEffect, useEffectEvent, useState } from "react";
import { readDraft, saveDraft } from "../../state/page/drafts";
import { useStart } from "./useStart";

interface RiskyChoices {
  worktree?: boolean;
  approvals?: string;
}

/**
 * The fields of a form that starts something. They are kept when it closes, until the start succeeds.
 * `defaults` lie under what was kept.
 */
export function useFormDraft<Draft extends RiskyChoices>(key: string, defaults: Draft) {
  const [edits, setEdits] = useState(() => readDraft<Partial<Draft>>(key));
  const progress = useStart(() => saveDraft(key, undefined));

  // Working in the user's own checkout and approving everything are chosen afresh each time.
  const keep = ({ worktree: _, approvals, ...rest }: Partial<Draft>) =>
    saveDraft(key, approvals === "ask" ? { ...rest, approvals } : rest);

  // The core took the order, and the session failed afterwards.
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
