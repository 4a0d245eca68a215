import { useEffect, useState } from "react";

/** Longer than a double click, or than it takes to stop a finger that is already on its way. */
export const settleTime = 700;

/**
 * False just after a control has appeared or moved, when a click or key was meant for whatever was there
 * before. `place` must change whenever it may have moved.
 */
export function useSettled(layoutKey: string): boolean {
  const [settledAt, setSettledAt] = useState<string>();
  useEffect(() => {
    setSettledAt(undefined);
    const timer = setTimeout(() => setSettledAt(layoutKey), settleTime);
    return () => clearTimeout(timer);
  }, [layoutKey]);
  return settledAt === layoutKey;
}
