import { useMutation, useQuery } from "@tanstack/react-query";
import { body, client, once, retrying } from "../../api/client";
import type { components } from "../../api/schema.gen";
import { reportOutcome } from "../../state/page/alerts";
import { queryClient } from "../../state/queries/invalidation";

export type Worker = components["schemas"]["Worker"];

const workersKey = ["workers"];

/** A worker's coming and going is not in the log, so the list is read again and again. */
export function useWorkers() {
  return useQuery({
    queryKey: workersKey,
    queryFn: ({ signal }) => body(client.GET("/workers", { signal })),
    refetchInterval: 2000,
  });
}

export function useDrain({ id, name }: Worker) {
  return useMutation({
    mutationFn: (draining: boolean) =>
      reportOutcome(
        `Could not change ${name}`,
        retrying((header) =>
          client.PUT("/workers/{worker}/drain", { params: { header, path: { worker: id } }, body: { draining } }),
        ),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: workersKey }),
  });
}

/** The core refuses while the worker has sessions, and says how to go on. */
export function useForget({ id, name }: Worker) {
  return useMutation({
    mutationFn: () =>
      reportOutcome(
        `Could not forget ${name}`,
        once({ forget: id }, (header) =>
          client.DELETE("/workers/{worker}", { params: { header, path: { worker: id } } }),
        ),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: workersKey }),
  });
}
