import { client, responseBody } from "./client";
import type { paths } from "./schema.gen";

type Query = paths["/sessions/{id}/diff"]["get"]["parameters"]["query"];

/** Fetches a session's diff. By default it compares the base branch with the current files. */
export function readDiff(id: string, query: Query, signal: AbortSignal) {
  return responseBody(client.GET("/sessions/{id}/diff", { params: { path: { id }, query }, signal }));
}
