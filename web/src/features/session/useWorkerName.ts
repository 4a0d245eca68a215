import { useQuery } from "@tanstack/react-query";
import type { Session } from "../../api/types";
import { workersQuery } from "../../state/queries/workers";

/** How often the workers are fetched again while the session's worker is not among them. */
const unknownWorkerInterval = 5000;

/** Returns the name of a session's worker, or undefined if the built-in worker is the only one. */
export function useWorkerName({ worker }: Session): string | undefined {
  const knows = (workers: { id: string }[] = []) => !worker || workers.some(({ id }) => id === worker);
  const { data } = useQuery({
    ...workersQuery,
    staleTime: 60_000,
    refetchInterval: ({ state }) => (knows(state.data?.workers) ? false : unknownWorkerInterval),
  });
  const found = data?.workers.find(({ id }) => id === worker);
  return found && (!found.built_in || data?.workers.length !== 1) ? found.name : undefined;
}
