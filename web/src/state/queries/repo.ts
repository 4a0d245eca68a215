import { queryOptions, useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";

export function repoQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: ["repo", repo],
    queryFn: ({ signal }) => responseBody(client.GET("/repo", { params: { query: { repo } }, signal })),
  });
}

export const useRepo = (repo: string | undefined) => useQuery(repoQuery(repo));
