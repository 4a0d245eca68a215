import { type FocusEvent, type KeyboardEvent, useEffect, useRef } from "react";
import { useEscalations } from "../../state/escalations";

const steps: Record<string, number> = { j: 1, k: -1 };

/** Keeps the keyboard on an escalation: J and K move it, and when one goes it passes to the next. Spread it on the inbox. */
export function useInboxFocus() {
  const ref = useRef<HTMLElement>(null);
  const at = useRef<number>(undefined);
  const open = useEscalations();
  const requests = () => [...(ref.current?.querySelectorAll<HTMLElement>("[data-request]") ?? [])];

  useEffect(() => {
    const isHeld = document.activeElement !== document.body && document.activeElement !== ref.current;
    if (isHeld && at.current !== undefined) return;
    at.current = Math.max(0, Math.min(at.current ?? 0, open.length - 1));
    const all = ref.current?.querySelectorAll<HTMLElement>("[data-request]");
    (all?.[at.current] ?? ref.current)?.focus({ preventScroll: true });
  }, [open]);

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
