// What removed sessions used. It stays in the totals.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { body, client } from "../../api/client";
import { listen } from "../connection/feed";
import { addSession, type UsageTotal } from "../derived/usage";
import { queryClient } from "./invalidation";

const queryKey = ["removed-usage"];

export function useRemovedUsage(): UsageTotal | undefined {
  return useQuery({
    queryKey,
    queryFn: async ({ signal }) => (await body(client.GET("/usage", { signal }))).removed,
  }).data;
}

/** Keeps the total current. One component calls it. */
export function useFollowRemovals() {
  useEffect(
    () =>
      listen({
        hear(events) {
          const removed = events.flatMap(({ type, payload }) => (type === "session.removed" && payload.usage) || []);
          if (removed.length === 0) return;
          // The sessions leave the list at once, so the total must not wait for the core's answer.
          queryClient.setQueryData<UsageTotal>(queryKey, (total) => total && removed.reduce(addSession, total));
          void queryClient.invalidateQueries({ queryKey });
        },
        restart: () => void queryClient.invalidateQueries({ queryKey }),
      }),
    [],
  );
}
