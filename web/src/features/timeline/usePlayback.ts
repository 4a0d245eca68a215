import { useEffect, useEffectEvent, useState } from "react";
import { changeSources } from "../../state/page/playback";
import { usePreferences } from "../../state/preferences/store";
import { returnToLive, showMoment, useIsPast, useShownMoment } from "../../state/routing/shown-moment";

export const speeds = [0.5, 1, 2, 4, 8, 16, 64];

const tickInterval = 40;
/** When idle time is skipped, playback waits at most this long for the next change. */
const maxIdleWait = 1000;

/** Advances the shown moment while playing, and returns to the present at the end. */
export function usePlayback(sessionId: string, end: number) {
  const past = useIsPast();
  const [playing, setPlaying] = useState(false);
  useEffect(() => (past ? () => setPlaying(false) : undefined), [past]);

  const advance = useEffectEvent((elapsed: number) => {
    const { speed, skipIdle } = usePreferences.getState();
    const from = useShownMoment.getState().moment?.time;
    if (from === undefined) return;
    const next = skipIdle ? Math.min(end, ...[...changeSources].map((nextChange) => nextChange(from))) : from;
    const time = Math.max(from + elapsed * speed, next - maxIdleWait);
    if (time >= end) returnToLive();
    else showMoment(sessionId, { time: Math.round(time) });
  });

  useEffect(() => {
    if (!playing || !past) return;
    let last = performance.now();
    const timer = setInterval(() => {
      const now = performance.now();
      advance(now - last);
      last = now;
    }, tickInterval);
    return () => clearInterval(timer);
  }, [playing, past]);

  return [playing, setPlaying] as const;
}
