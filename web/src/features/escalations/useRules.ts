import { useMutation, useQuery } from "@tanstack/react-query";
import { client, mutateWithRetry, responseBody } from "../../api/client";
import { rulesKey } from "../../state/queries/keys";

/** Fetches the "always allow" rules. */
export function useRules() {
  return useQuery({ queryKey: rulesKey, queryFn: () => responseBody(client.GET("/rules")) });
}

/** Returns a mutation that deletes a rule. */
export function useRemoveRule(id: string) {
  return useMutation({
    mutationFn: () => mutateWithRetry((header) => client.DELETE("/rules/{id}", { params: { path: { id }, header } })),
  });
}
