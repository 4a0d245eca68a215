import type { Escalation, LogEvent } from "../../api/types";

/** Applies events to the open escalations, oldest first. */
export function reduceEscalations(open: Escalation[], events: readonly LogEvent[]): Escalation[] {
  return events.reduce(apply, open);
}

function apply(open: Escalation[], { type, payload, session_id, time }: LogEvent): Escalation[] {
  if (type === "escalation.closed") return open.filter(({ id }) => id !== payload.id);
  if (type === "session.removed") return open.filter((escalation) => escalation.session_id !== session_id);
  if (type !== "escalation.opened" || open.some(({ id }) => id === payload.id)) return open;
  return [...open, { ...payload, session_id, created_at: time, state: "open" }];
}
