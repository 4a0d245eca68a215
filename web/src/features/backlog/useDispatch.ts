import { useMutation, useQuery } from "@tanstack/react-query";
import { client, idempotencyHeader, mutateOnce, responseBody } from "../../api/client";
import type { Dispatch, DispatchPlan } from "../../api/types";
import { backlogInterval } from "../../state/queries/beads";
import { queryClient } from "../../state/queries/client";
import { dispatchKey } from "../../state/queries/keys";

/** Polls the dispatch plans of all repos. */
export function useDispatches() {
  return useQuery({
    queryKey: dispatchKey,
    queryFn: async ({ signal }) => (await responseBody(client.GET("/dispatch", { signal }))).dispatches,
    refetchInterval: backlogInterval,
  });
}

export function phaseOf(plan?: DispatchPlan) {
  if (plan?.paused && (plan.enabled || plan.in_progress > 0)) return "paused";
  if (plan?.enabled) return "on";
  return plan?.in_progress ? "draining" : "off";
}

/** Returns a plan's settings, without the fields that the core computes from them. */
export function dispatchOf({ in_progress, next, unneeded, problem, ...dispatch }: DispatchPlan): Dispatch {
  return dispatch;
}

export function useSetDispatch() {
  return useMutation({
    mutationFn: (body: Dispatch) => mutateOnce(body, (header) => client.PUT("/dispatch", { params: { header }, body })),
    async onSuccess(plan) {
      await queryClient.cancelQueries({ queryKey: dispatchKey });
      queryClient.setQueryData<DispatchPlan[]>(dispatchKey, (plans = []) => [
        ...plans.filter(({ repo }) => repo !== plan.repo),
        plan,
      ]);
      void queryClient.invalidateQueries({ queryKey: dispatchKey });
    },
  });
}

/** Returns a mutation that asks what a dispatch would start, without saving it. */
export function useDryRun() {
  return useMutation({
    mutationFn: (dispatch: Dispatch) =>
      responseBody(
        client.PUT("/dispatch", { params: { header: idempotencyHeader(), query: { dry_run: true } }, body: dispatch }),
      ),
  });
}
