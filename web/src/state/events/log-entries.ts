// Turns events into the lines that the Logs tab and the Recent events card show.

import type { LogEvent } from "../../api/types";
import { describeEvent, isFailure } from "./handlers";
import { countOf } from "./wording";

/** One line of a session's log: a single event, or consecutive inputs from one actor. */
export interface LogEntry {
  /** The oldest event's seq, which stays the same when more inputs join the entry. */
  key: string;
  events: [LogEvent, ...LogEvent[]];
  text: string;
  failed: boolean;
}

/** Groups and describes events, which must be ordered newest first. */
export function toLogEntries(events: readonly LogEvent[]): LogEntry[] {
  const runs: LogEntry["events"][] = [];
  for (const event of events) {
    const run = runs.at(-1);
    if (run && isTyping(run[0]) && isTyping(event) && run[0].actor === event.actor) run.push(event);
    else runs.push([event]);
  }
  return runs.map((run) => ({
    key: String(run.at(-1)?.seq),
    events: run,
    text: isTyping(run[0]) ? describeTyping(run) : describeEvent(run[0]),
    failed: isFailure(run[0]),
  }));
}

function isTyping(event: LogEvent) {
  return event.type === "input.sent" && !event.payload.failed;
}

function describeTyping(run: LogEvent[]): string {
  const inputs = run.flatMap((event) => (event.type === "input.sent" ? [event.payload] : []));
  const bytes = inputs.reduce((sum, { length }) => sum + length, 0);
  const control = [...new Set(inputs.flatMap((input) => input.control ?? []))];
  const total = `${countOf(inputs.length, "input")}, ${countOf(bytes, "byte")}`;
  return control.length > 0 ? `${total}, with ${control.join(", ")}` : total;
}
