// Maps times to positions on the timeline. Idle periods are shortened, so that they do not crowd out the work.
import type { LogEvent } from "../../api/types";
import { countWhile } from "../../state/derived/moment";

/** On the timeline, a longer idle period is shortened to this many milliseconds. */
export const maxIdleLength = 5000;

export interface Axis {
  start: number;
  end: number;
  /** Returns the position of a time, from 0 to 1. */
  positionOf(time: number): number;
  timeAt(position: number): number;
}

/** Returns whether the session is idle after an event, or undefined if the event does not change that. */
function isIdleAfter({ type, payload }: LogEvent): boolean | undefined {
  if (type === "session.status") return payload.status !== "working";
  if (type === "session.created" || type === "session.ended") return true;
  return type === "turn.started" ? false : undefined;
}

/** Builds the axis for a session's events. Leave out `now` for a session that has ended. */
export function axisOf(events: readonly LogEvent[], now?: number): Axis {
  const times: number[] = [];
  const lengths: number[] = [];
  let idle = true;
  const addTime = (time: number) => {
    const last = times.at(-1) ?? time;
    const gap = Math.max(time - last, 0);
    times.push(last + gap);
    lengths.push((lengths.at(-1) ?? 0) + (idle ? Math.min(gap, maxIdleLength) : gap));
  };
  for (const event of events) {
    addTime(Date.parse(event.time));
    idle = isIdleAfter(event) ?? idle;
  }
  // Times are truncated to milliseconds, so add one to keep the last event before the end.
  addTime(Math.max(now ?? 0, (times.at(-1) ?? 0) + 1));
  const total = lengths.at(-1) || 1;
  return {
    start: times[0] ?? 0,
    end: times.at(-1) ?? 0,
    positionOf: (time) => interpolate(times, lengths, time) / total,
    timeAt: (position) => Math.round(interpolate(lengths, times, position * total)),
  };
}

function interpolate(from: number[], to: number[], value: number): number {
  const next = countWhile(from, (known) => known <= value);
  if (next === 0 || next === from.length) return to[Math.max(next - 1, 0)] ?? 0;
  const [from0 = 0, from1 = 0] = from.slice(next - 1, next + 1);
  const [to0 = 0, to1 = 0] = to.slice(next - 1, next + 1);
  return to0 + ((value - from0) / (from1 - from0)) * (to1 - to0);
}
