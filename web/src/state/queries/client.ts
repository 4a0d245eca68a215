import { QueryClient } from "@tanstack/react-query";
import { isTransient } from "../../api/problem";

/** How often what is on show is read again from a worktree. */
export const pollInterval = 2000;

// The core is usually on this machine, so the browser's idea of being offline says nothing about it.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      // Unlike a retry, this leaves the failure on show until it has passed.
      refetchInterval: ({ state }) => (state.error && isTransient(state.error) ? pollInterval : false),
      gcTime: 60_000,
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});
