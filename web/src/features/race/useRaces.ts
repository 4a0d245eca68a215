import { useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import { readPages } from "../../api/pages";
import { isPassing } from "../../api/problem";
import type { Race } from "../../api/types";
import { racesKey } from "../../state/queries/keys";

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
      const pages = readPages((cursor) => body(client.GET("/races", { params: { query: { cursor } }, signal })));
      for await (const page of pages) races.push(...page.races);
      return races.reverse();
    },
  });
}
