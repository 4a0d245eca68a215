import type { LogEvent } from "../../api/types";

export interface Moment {
  /** In milliseconds since 1970. */
  time: number;
  /** The event that it is just after. Several may share a millisecond. */
  seq?: number;
}

export const momentOf = ({ time, seq }: Pick<LogEvent, "time" | "seq">): Moment => ({ time: Date.parse(time), seq });

/** Counts, by bisection, the items at the start of a sorted list that pass a test. */
export function countWhile<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of these events, oldest first, had happened by a moment. */
export function countEventsUntil(events: readonly LogEvent[], { time, seq }: Moment): number {
  return countWhile(events, (event) => (seq === undefined ? Date.parse(event.time) <= time : event.seq <= seq));
}

/** When the first of these events after a time happened. */
export function nextEventTime(events: readonly LogEvent[], time: number): number {
  const next = events[countEventsUntil(events, { time })];
  return next ? Date.parse(next.time) : Infinity;
}
