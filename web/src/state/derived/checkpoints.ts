// Finds and describes the checkpoints in a session's events. A checkpoint is a saved copy of the session's files.
import type { LogEvent, PayloadOf } from "../../api/types";
import { countEventsUntil, type Moment } from "./moment";

export type Checkpoint = PayloadOf<"checkpoint.created"> & { seq: number; time: string };

export function checkpointsOf(events: readonly LogEvent[]): Checkpoint[] {
  return events.flatMap(({ type, payload, seq, time }) =>
    type === "checkpoint.created" ? { ...payload, seq, time } : [],
  );
}

/**
 * Returns the id of the checkpoint that was last saved or restored at or before a moment. For a moment before all
 * checkpoints, it returns the id of the first one.
 */
export function checkpointAt(events: readonly LogEvent[], moment: Moment): string | undefined {
  for (let index = countEventsUntil(events, moment) - 1; index >= 0; index--) {
    const { type, payload } = events[index] as LogEvent;
    if (type === "checkpoint.created") return payload.id;
    if (type === "rewind.finished") return payload.checkpoint;
  }
  return events.find((event) => event.type === "checkpoint.created")?.payload.id;
}

export function formatTurns([first, ...rest]: number[]): string {
  return rest.length > 0 ? `turns ${first}–${rest.at(-1)}` : `turn ${first}`;
}

const reasons: Record<string, string> = {
  start: "at the start",
  before_turn: "before a turn",
  turn: "after a turn",
  quiet: "when it went quiet",
  end: "at the end",
  request: "on request",
  rewind: "before a rewind",
  fork: "for a fork",
  check: "for a check",
  write: "before a file was written",
  landing: "before landing",
  removal: "before removal",
};

export function describeCheckpoint({ number, reason, turns, mid_turn }: PayloadOf<"checkpoint.created">): string {
  const why = turns?.length ? `${mid_turn ? "during" : "after"} ${formatTurns(turns)}` : (reasons[reason] ?? reason);
  return `Checkpoint ${number}, ${why}`;
}
