import { QueryClient } from "@tanstack/react-query";
import { isTransient } from "../../api/problem";

/** How often data that can change without an event, such as a worktree's diff, is refetched. */
export const pollInterval = 2000;

// The network mode is "always" because the core is usually on the same machine, and works while the browser is offline.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      // Poll after a transient error. Unlike a retry, this keeps the error visible until a fetch succeeds.
      refetchInterval: ({ state }) => (state.error && isTransient(state.error) ? pollInterval : false),
      gcTime: 60_000,
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});
