import { useMutation, useQuery } from "@tanstack/react-query";
import { client, mutateOnce, mutateWithRetry } from "../../api/client";
import type { Worker } from "../../api/types";
import { reportOutcome } from "../../state/page/alerts";
import { pollInterval, queryClient } from "../../state/queries/client";
import { workersKey } from "../../state/queries/keys";
import { workersQuery } from "../../state/queries/workers";

/** Polls the workers, because no event is sent when one connects or disconnects. */
export function useWorkers() {
  return useQuery({ ...workersQuery, refetchInterval: pollInterval });
}

export function useDrain({ id, name }: Worker) {
  return useMutation({
    mutationFn: (draining: boolean) =>
      reportOutcome(
        `Could not change ${name}`,
        mutateWithRetry((header) =>
          client.PUT("/workers/{worker}/drain", { params: { header, path: { worker: id } }, body: { draining } }),
        ),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: workersKey }),
  });
}

/** Returns a mutation that forgets a worker. The core refuses, with a hint, while the worker has sessions. */
export function useForget({ id, name }: Worker) {
  return useMutation({
    mutationFn: () =>
      reportOutcome(
        `Could not forget ${name}`,
        mutateOnce({ forget: id }, (header) =>
          client.DELETE("/workers/{worker}", { params: { header, path: { worker: id } } }),
        ),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: workersKey }),
  });
}
