import { queryOptions, useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";

export function repoQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: ["repo", repo],
    queryFn: ({ signal }) => body(client.GET("/repo", { params: { query: { repo } }, signal })),
  });
}

export const useRepo = (repo: string | undefined) => useQuery(repoQuery(repo));
