import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { readPages } from "../../api/pages";
import { isTransient } from "../../api/problem";
import type { Race } from "../../api/types";
import { racesKey } from "../../state/queries/keys";

/** A running race is polled, because no event is sent when its deadline passes. */
const deadlinePollInterval = 5000;

export function useRace(id: string) {
  return useQuery({
    queryKey: [...racesKey, id],
    queryFn: ({ signal }) => responseBody(client.GET("/races/{id}", { params: { path: { id } }, signal })),
    refetchInterval: ({ state }) =>
      isTransient(state.error) || state.data?.state === "running" ? deadlinePollInterval : false,
  });
}

/** Fetches all races, newest first. */
export function useRaces() {
  return useQuery({
    queryKey: racesKey,
    async queryFn({ signal }) {
      const races: Race[] = [];
      const pages = readPages((cursor) =>
        responseBody(client.GET("/races", { params: { query: { cursor } }, signal })),
      );
      for await (const page of pages) races.push(...page.races);
      return races.reverse();
    },
  });
}
