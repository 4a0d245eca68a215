// The usage of removed sessions, which still counts in the totals.
import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import type { UsageTotal } from "../../api/types";
import { removedUsageKey } from "./keys";

export function useRemovedUsage(): UsageTotal | undefined {
  return useQuery({
    queryKey: removedUsageKey,
    queryFn: async ({ signal }) => (await responseBody(client.GET("/usage", { signal }))).removed,
  }).data;
}
