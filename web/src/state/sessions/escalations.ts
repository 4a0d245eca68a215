import { create } from "zustand";
import { client, responseBody } from "../../api/client";
import { readPages } from "../../api/pages";
import type { Escalation, LogEvent } from "../../api/types";
import { reduceEscalations } from "../events/reduce-escalations";

/** Every open escalation, oldest first, as of the feed's place in the log. */
export const useEscalations = create<Escalation[]>(() => []);

/** The list may be ahead of the feed. The events that it already holds then come again, which is harmless. */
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
