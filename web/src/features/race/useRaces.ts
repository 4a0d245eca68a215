import { useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import { isPassing } from "../../api/problem";
import type { Race } from "../../api/types";
import { racesKey } from "../../state/queries/invalidation";

/** A deadline passes with no event. */
const deadlineCheck = 5000;

export function useRace(id: string) {
  return useQuery({
    queryKey: [...racesKey, id],
    queryFn: ({ signal }) => body(client.GET("/races/{id}", { params: { path: { id } }, signal })),
    refetchInterval: ({ state }) => (isPassing(state.error) || state.data?.state === "running" ? deadlineCheck : false),
  });
}

/** Newest first. */
export function useRaces() {
  return useQuery({
    queryKey: racesKey,
    async queryFn({ signal }) {
      const races: Race[] = [];
      for (let cursor: string | undefined, more = true; more; ) {
        const page = await body(client.GET("/races", { params: { query: { cursor } }, signal }));
        races.push(...page.races);
        ({ cursor, more } = page);
      }
      return races.reverse();
    },
  });
}
