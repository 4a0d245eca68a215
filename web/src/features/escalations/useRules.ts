import { useMutation, useQuery } from "@tanstack/react-query";
import { body, client, retrying } from "../../api/client";
import { rulesKey } from "../../state/queries/keys";

/** Fetches the "always allow" rules. */
export function useRules() {
  return useQuery({ queryKey: rulesKey, queryFn: () => body(client.GET("/rules")) });
}

/** Returns a mutation that deletes a rule. */
export function useRemoveRule(id: string) {
  return useMutation({
    mutationFn: () => retrying((header) => client.DELETE("/rules/{id}", { params: { path: { id }, header } })),
  });
}
