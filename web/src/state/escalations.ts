import { create } from "zustand";
import { body, client } from "../api/client";
import type { Escalation, LogEvent } from "../api/types";

/** Every open escalation, oldest first, as of the feed's place in the log. */
export const useEscalations = create<Escalation[]>(() => []);

/** The list may be ahead of the feed. The events that it already holds then come again, which is harmless. */
export async function listEscalations(signal: AbortSignal) {
  const open: Escalation[] = [];
  for (let cursor: string | undefined, more = true; more; ) {
    const page = await body(client.GET("/escalations", { params: { query: { state: "open", cursor } }, signal }));
    open.push(...page.escalations);
    ({ cursor, more } = page);
  }
  useEscalations.setState(open, true);
}

export function followEscalations(events: LogEvent[]) {
  useEscalations.setState((open) => events.reduce(apply, open), true);
}

function apply(open: Escalation[], { type, payload, session_id, time }: LogEvent): Escalation[] {
  if (type === "escalation.closed") return open.filter(({ id }) => id !== payload.id);
  if (type === "session.removed") return open.filter((escalation) => escalation.session_id !== session_id);
  if (type !== "escalation.opened" || open.some(({ id }) => id === payload.id)) return open;
  return [...open, { ...payload, session_id, created_at: time, state: "open" }];
}
