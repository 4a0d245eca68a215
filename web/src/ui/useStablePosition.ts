import { useEffect, useState } from "react";

/**
 * This delay is longer than a double click, and longer than the time needed to stop a finger that is already moving.
 */
const stableDelay = 700;

/**
 * Returns whether a control has stayed in place long enough to accept input. It is false just after the control has
 * appeared or moved, when a click or key was probably meant for whatever was there before. `layoutKey` must change
 * whenever the control may have moved.
 */
export function useStablePosition(layoutKey: string): boolean {
  const [stableKey, setStableKey] = useState<string>();
  useEffect(() => {
    setStableKey(undefined);
    const timer = setTimeout(() => setStableKey(layoutKey), stableDelay);
    return () => clearTimeout(timer);
  }, [layoutKey]);
  return stableKey === layoutKey;
}
