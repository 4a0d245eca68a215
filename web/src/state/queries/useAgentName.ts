import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import type { Session } from "../../api/types";

/**
 * Returns a session's agent. In a race it returns the entrant's name, which tells entrants with the
 * same agent apart.
 */
export function useAgentName({ id, agent, race = "" }: Session): string {
  const { data: entries } = useQuery({
    queryKey: ["entrant-names", race],
    queryFn: async ({ signal }) =>
      (await responseBody(client.GET("/races/{id}", { params: { path: { id: race } }, signal }))).entries,
    staleTime: Infinity,
    enabled: race !== "",
  });
  return entries?.find(({ session_id }) => session_id === id)?.name ?? agent;
}
