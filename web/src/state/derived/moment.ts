import type { LogEvent } from "../../api/types";

/** A point in a session's past. */
export interface Moment {
  /** In milliseconds since 1970. */
  time: number;
  /**
   * The sequence number of the event that comes just before the moment. It is needed because events can share a
   * millisecond.
   */
  seq?: number;
}

export const momentOf = ({ time, seq }: Pick<LogEvent, "time" | "seq">): Moment => ({ time: Date.parse(time), seq });

/** Counts the leading items of a sorted list that pass a test, by binary search. */
export function countWhile<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns how many of the events, which are ordered oldest first, had happened by a moment. */
export function countEventsUntil(events: readonly LogEvent[], { time, seq }: Moment): number {
  return countWhile(events, (event) => (seq === undefined ? Date.parse(event.time) <= time : event.seq <= seq));
}

/** Returns the time of the first event after `time`, or Infinity if there is none. */
export function nextEventTime(events: readonly LogEvent[], time: number): number {
  const next = events[countEventsUntil(events, { time })];
  return next ? Date.parse(next.time) : Infinity;
}
