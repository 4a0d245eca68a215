import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { sessionKey } from "./keys";

export function useComments(id: string) {
  return useQuery({
    queryKey: sessionKey("comments", id),
    queryFn: ({ signal }) => responseBody(client.GET("/sessions/{id}/comments", { params: { path: { id } }, signal })),
  });
}
