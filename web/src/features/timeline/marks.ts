import type { LogEvent } from "../../api/types";
import { type Moment, momentOf } from "../../state/derived/moment";
import { describeEvent } from "../../state/events/handlers";

export interface TimelineMark extends Moment {
  seq: number;
  kind: "turn" | "approval" | "passed" | "failed" | "checkpoint" | "rewind";
  label: string;
  /** The id of the escalation that the mark represents. */
  escalation?: string;
}

function kindOf({ type, payload }: LogEvent): TimelineMark["kind"] | undefined {
  switch (type) {
    case "turn.started":
      return "turn";
    case "turn.finished":
      return payload.outcome === "failed" ? "failed" : undefined;
    case "escalation.opened":
      return payload.kind === "alert" ? undefined : "approval";
    case "check.finished":
      return payload.passed === null ? undefined : payload.passed ? "passed" : "failed";
    case "land.succeeded":
      return "passed";
    case "land.failed":
      return "failed";
    case "checkpoint.created":
      return "checkpoint";
    case "rewind.finished":
      return "rewind";
    default:
      return undefined;
  }
}

/** Returns the timeline's marks for a session's events. */
export function marksOf(events: readonly LogEvent[]): TimelineMark[] {
  let turns = 0;
  return events.flatMap((event) => {
    const kind = kindOf(event);
    if (!kind) return [];
    const label = kind === "turn" ? `Turn ${++turns} started` : describeEvent(event);
    const escalation = event.type === "escalation.opened" ? event.payload.id : undefined;
    return { ...momentOf(event), seq: event.seq, kind, label, escalation };
  });
}

/**
 * Returns a negative number if the mark is before the moment, and a positive number if it is after the moment. An
 * undefined moment means the present.
 */
export function compareToMoment(mark: TimelineMark, moment: Moment | undefined): number {
  if (!moment) return -1;
  return moment.seq === undefined ? mark.time - moment.time : mark.seq - moment.seq;
}
