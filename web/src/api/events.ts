import { client, responseBody } from "./client";
import type { paths } from "./schema.gen";
import type { EventPage } from "./types";

type Query = paths["/sessions/{id}/events"]["get"]["parameters"]["query"];

/** Reads a page of the log, or of one session's part of it. These routes give a stream only when asked for one. */
export function readEvents(id: string | undefined, query: Query, signal: AbortSignal): Promise<EventPage> {
  const page = id
    ? responseBody(client.GET("/sessions/{id}/events", { params: { path: { id }, query }, signal }))
    : responseBody(client.GET("/events", { params: { query }, signal }));
  return page as Promise<EventPage>;
}
