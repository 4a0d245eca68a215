// The chat shows a message at the point where the agent received it, which can be several pages of events after the
// point where the user sent it. These functions fetch such messages from before the pages that are loaded.
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import type { EventPage, LogEvent } from "../../api/types";

/** How many of the latest delivery events are searched for messages that are still queued. */
const maxDeliveryEvents = 400;

/**
 * Returns the ids of the messages that were still queued at the end of the newest page: they have a message.dispatched
 * event, but no message.settled event yet.
 */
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
 * Fetches the message.created events that the chat needs, but that are older than the given page. The chat needs one
 * for each `queued` message, and for each message.settled event in `loaded`. `loaded` starts with the given page.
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
  // The text search also matches a reply that quotes the id, so each result is checked.
  const query = { reverse: true, limit: 1, type: ["message.created"], q: id };
  for await (const page of readPages((cursor) => readEvents(sessionId, { ...query, cursor }, signal), before)) {
    const [event] = page.events;
    if (event?.type === "message.created" && event.payload.id === id) return event;
  }
  return undefined;
}
