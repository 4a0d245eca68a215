import { useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import { keyOf } from "./keys";

export function useComments(id: string) {
  return useQuery({
    queryKey: keyOf("comments", id),
    queryFn: ({ signal }) => body(client.GET("/sessions/{id}/comments", { params: { path: { id } }, signal })),
  });
}
