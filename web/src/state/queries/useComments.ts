import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { sessionKey } from "./keys";

/** Fetches a session's review comments, both drafts and sent ones. */
export function useComments(id: string) {
  return useQuery({
    queryKey: sessionKey("comments", id),
    queryFn: ({ signal }) => responseBody(client.GET("/sessions/{id}/comments", { params: { path: { id } }, signal })),
  });
}
