// The log, in words.
import type { LogEvent } from "../api/types";

/** One line of a session's history: an event, or a run of input audits. */
export interface Entry {
  /** The oldest event's seq, which stays the same while a run grows. */
  key: string;
  events: [LogEvent, ...LogEvent[]];
  text: string;
  failed: boolean;
}

/** Turns events, newest first, into lines. */
export function entriesOf(events: readonly LogEvent[]): Entry[] {
  const runs: Entry["events"][] = [];
  for (const event of events) {
    const run = runs.at(-1);
    if (run && isTyping(run[0]) && isTyping(event) && run[0].actor === event.actor) run.push(event);
    else runs.push([event]);
  }
  return runs.map((run) => ({
    key: String(run.at(-1)?.seq),
    events: run,
    text: isTyping(run[0]) ? describeTyping(run) : describe(run[0]),
    failed: hasFailed(run[0]),
  }));
}

function isTyping(event: LogEvent) {
  return event.type === "input.sent" && !event.payload.failed;
}

function hasFailed({ type, payload }: LogEvent): boolean {
  if (type === "input.sent") return Boolean(payload.failed);
  if (type === "message.settled") return payload.state !== "delivered";
  return type === "session.ended" && Boolean(payload.error);
}

function describeTyping(run: LogEvent[]): string {
  const inputs = run.flatMap((event) => (event.type === "input.sent" ? [event.payload] : []));
  const bytes = inputs.reduce((sum, { length }) => sum + length, 0);
  const control = [...new Set(inputs.flatMap((input) => input.control ?? []))];
  const total = `${count(inputs.length, "input")}, ${count(bytes, "byte")}`;
  return control.length > 0 ? `${total}, with ${control.join(", ")}` : total;
}

function describe(event: LogEvent): string {
  const name: string = event.type;
  const { type, payload } = event;
  switch (type) {
    case "session.created":
      return `Created with ${payload.agent} on ${payload.runtime}`;
    case "session.assigned":
      return `Taken by worker ${payload.worker}`;
    case "worktree.created":
      return `Worktree made on ${payload.worktree.branch}`;
    case "worktree.changed":
      return `${count(payload.files, "file")} changed, +${payload.additions} −${payload.deletions}`;
    case "session.launched":
      return "Terminal opened";
    case "session.status":
      return `Now ${payload.status}${payload.guessed ? ", going by its output" : ""}`;
    case "turn.cancelled":
      return "Interrupted";
    case "stop.requested":
      return "Asked to stop";
    case "session.ended":
      return withCause(
        `Ended: ${payload.reason}${payload.exit_code ? ` with ${payload.exit_code}` : ""}`,
        payload.error,
      );
    case "session.resumed":
      return "Resumed";
    case "removal.requested":
      return "Asked to be removed";
    case "session.removed":
      return "Removed";
    case "message.created":
      return `Message: ${payload.text.slice(0, 500)}`;
    case "message.dispatched":
      return "Message on its way";
    case "message.settled":
      return withCause(`Message ${payload.state}`, payload.error);
    case "input.sent":
      return withCause("Input not delivered", payload.failed);
    default:
      return name; // from a later release
  }
}

const withCause = (text: string, cause?: string) => (cause ? `${text} (${cause})` : text);
const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
