import { client, responseBody } from "./client";
import type { paths } from "./schema.gen";
import type { EventPage } from "./types";

type Query = paths["/sessions/{id}/events"]["get"]["parameters"]["query"];

/**
 * Fetches a page of events. If `id` is given, the page has only that session's events. These routes can also stream,
 * but only when the Accept header asks for it.
 */
export function readEvents(id: string | undefined, query: Query, signal: AbortSignal): Promise<EventPage> {
  const page = id
    ? responseBody(client.GET("/sessions/{id}/events", { params: { path: { id }, query }, signal }))
    : responseBody(client.GET("/events", { params: { query }, signal }));
  return page as Promise<EventPage>;
}
