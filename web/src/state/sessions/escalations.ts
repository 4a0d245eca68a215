import { create } from "zustand";
import { client, responseBody } from "../../api/client";
import { readPages } from "../../api/pages";
import type { Escalation, LogEvent } from "../../api/types";
import { reduceEscalations } from "../events/reduce-escalations";

/**
 * All open escalations (approvals, questions and alerts that wait for a person), oldest first. The feed keeps them
 * current.
 */
export const useEscalations = create<Escalation[]>(() => []);

/**
 * Loads the open escalations. The result may be ahead of the feed's cursor, but applying an event
 * twice is harmless.
 */
export async function loadEscalations(signal: AbortSignal) {
  const open: Escalation[] = [];
  const pages = readPages((cursor) =>
    responseBody(client.GET("/escalations", { params: { query: { state: "open", cursor } }, signal })),
  );
  for await (const { escalations } of pages) open.push(...escalations);
  useEscalations.setState(open, true);
}

export function applyEscalationEvents(events: LogEvent[]) {
  useEscalations.setState((open) => reduceEscalations(open, events), true);
}
