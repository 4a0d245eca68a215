import { useEffect, useRef } from "react";
import { readDraft, saveDraft } from "../../state/page/drafts";
import { useIntents } from "../../state/page/intents";
import { acceptFocus } from "../../state/page/type-ahead";

/**
 * Returns a ref for the composer's field. It focuses the field on request, and appends the keys that were typed while
 * the field was loading.
 */
export function useComposerFocus(sessionId: string) {
  const field = useRef<HTMLTextAreaElement>(null);
  const requested = useIntents(
    ({ focusSessionId, focusTab, overlay }) => focusSessionId === sessionId && focusTab !== "terminal" && !overlay,
  );
  useEffect(() => {
    if (!requested) return;
    const typedAhead = acceptFocus();
    const text = (readDraft<string>(sessionId) ?? "") + typedAhead;
    if (typedAhead) saveDraft(sessionId, text);
    field.current?.focus();
    field.current?.setSelectionRange(text.length, text.length);
  }, [requested, sessionId]);
  return field;
}
