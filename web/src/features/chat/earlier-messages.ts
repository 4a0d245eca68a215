// A message shows where the agent got it, which can be pages of events after it was sent.
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import type { EventPage, LogEvent } from "../../api/types";

/** How many of a session's latest receipts are searched for messages that are still queued. */
const maxDeliveryEvents = 400;

/** The ids of the messages that were waiting beside the agent at the end of the newest page. */
export async function readQueuedIds(sessionId: string, newest: EventPage, signal: AbortSignal): Promise<string[]> {
  const query = { reverse: true, limit: maxDeliveryEvents, type: ["message.dispatched", "message.settled"] };
  const queued = new Set<string>();
  const end = newest.events[0]?.seq ?? 0;
  for (const { type, payload, seq } of (await readEvents(sessionId, query, signal)).events.toReversed()) {
    if (type === "message.dispatched") queued.add(payload.id);
    if (type === "message.settled" && seq <= end) queued.delete(payload.id);
  }
  return [...queued];
}

/**
 * Reads the creation of each message that was sent before a page of events, and that is queued or was settled
 * in `loaded`, which starts with that page.
 */
export async function readEarlierMessages(
  sessionId: string,
  { cursor }: EventPage,
  { loaded, queued }: { loaded: readonly LogEvent[]; queued: readonly string[] },
  signal: AbortSignal,
): Promise<LogEvent[]> {
  const missing = new Set(queued);
  for (const { type, payload } of loaded) if (type === "message.settled") missing.add(payload.id);
  for (const { type, payload } of loaded) if (type === "message.created") missing.delete(payload.id);
  const found = await Promise.all([...missing].map((id) => readCreation(sessionId, id, cursor, signal)));
  return found.flatMap((event) => event ?? []);
}

async function readCreation(sessionId: string, id: string, before: string, signal: AbortSignal) {
  // The search also finds a reply that quotes the id.
  const query = { reverse: true, limit: 1, type: ["message.created"], q: id };
  for await (const page of readPages((cursor) => readEvents(sessionId, { ...query, cursor }, signal), before)) {
    const [event] = page.events;
    if (event?.type === "message.created" && event.payload.id === id) return event;
  }
  return undefined;
}
