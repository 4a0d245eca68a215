import { useEffect, useRef } from "react";
import { readDraft, saveDraft } from "../../state/page/drafts";
import { useIntents } from "../../state/page/intents";
import { acceptKeyboard } from "../../state/page/type-ahead";

export function useWantedFocus(sessionId: string) {
  const field = useRef<HTMLTextAreaElement>(null);
  const wanted = useIntents(
    ({ typeInto, typeOn, overlay }) => typeInto === sessionId && typeOn !== "terminal" && !overlay,
  );
  useEffect(() => {
    if (!wanted) return;
    const typedAhead = acceptKeyboard();
    const text = (readDraft<string>(sessionId) ?? "") + typedAhead;
    if (typedAhead) saveDraft(sessionId, text);
    field.current?.focus();
    field.current?.setSelectionRange(text.length, text.length);
  }, [wanted, sessionId]);
  return field;
}
