import { type FocusEvent, type KeyboardEvent, useEffect, useRef } from "react";

const steps: Record<string, number> = { j: 1, k: -1 };

/**
 * Keeps the focus on an escalation: J and K move it, and it passes to the next one when the focused one closes. Returns
 * props for the inbox's root element.
 */
export function useInboxFocus() {
  const ref = useRef<HTMLElement>(null);
  const focusedIndex = useRef<number>(undefined);
  const items = () => [...(ref.current?.querySelectorAll<HTMLElement>("[data-escalation]") ?? [])];

  useEffect(() => {
    const inbox = ref.current;
    if (!inbox) return;
    const recover = () => {
      const isHeld = document.activeElement !== document.body && document.activeElement !== inbox;
      if (isHeld && focusedIndex.current !== undefined) return;
      const all = inbox.querySelectorAll<HTMLElement>("[data-escalation]");
      focusedIndex.current = Math.max(0, Math.min(focusedIndex.current ?? 0, all.length - 1));
      (all[focusedIndex.current] ?? inbox).focus({ preventScroll: true });
    };
    recover();
    // The focused element may be removed at any time: an escalation, a rule's button or a finished session.
    const observer = new MutationObserver(recover);
    observer.observe(inbox, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);

  const indexOf = (target: EventTarget) => items().findIndex((request) => request.contains(target as Node));
  return {
    ref,
    onFocus({ target }: FocusEvent) {
      focusedIndex.current = Math.max(0, indexOf(target));
    },
    onKeyDown(event: KeyboardEvent) {
      const step = steps[event.key];
      if (!step || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
      event.stopPropagation();
      items()[indexOf(event.target) + step]?.focus();
    },
  };
}
