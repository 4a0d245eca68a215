import { type FocusEvent, type KeyboardEvent, useEffect, useRef } from "react";

const steps: Record<string, number> = { j: 1, k: -1 };

/** Keeps the keyboard on an escalation: J and K move it, and when one goes it passes to the next. Spread it on the inbox. */
export function useInboxFocus() {
  const ref = useRef<HTMLElement>(null);
  const at = useRef<number>(undefined);
  const requests = () => [...(ref.current?.querySelectorAll<HTMLElement>("[data-request]") ?? [])];

  useEffect(() => {
    const inbox = ref.current;
    if (!inbox) return;
    const recover = () => {
      const isHeld = document.activeElement !== document.body && document.activeElement !== inbox;
      if (isHeld && at.current !== undefined) return;
      const all = inbox.querySelectorAll<HTMLElement>("[data-request]");
      at.current = Math.max(0, Math.min(at.current ?? 0, all.length - 1));
      (all[at.current] ?? inbox).focus({ preventScroll: true });
    };
    recover();
    // Whatever had the focus may go: an escalation, a rule's button, a finished session.
    const observer = new MutationObserver(recover);
    observer.observe(inbox, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);

  const indexOf = (target: EventTarget) => requests().findIndex((request) => request.contains(target as Node));
  return {
    ref,
    onFocus({ target }: FocusEvent) {
      at.current = Math.max(0, indexOf(target));
    },
    onKeyDown(event: KeyboardEvent) {
      const step = steps[event.key];
      if (!step || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
      event.stopPropagation();
      requests()[indexOf(event.target) + step]?.focus();
    },
  };
}
