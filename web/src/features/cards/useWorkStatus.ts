import { useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import type { Session } from "../../api/types";
import { wasLaunched } from "../../state/derived/session";
import { pollInterval } from "../../state/queries/client";
import { keyOf } from "../../state/queries/keys";

export function useWorkStatus(session: Session) {
  const { id } = session;
  return useQuery({
    queryKey: keyOf("status", id),
    queryFn: ({ signal }) => body(client.GET("/sessions/{id}/status", { params: { path: { id } }, signal })),
    refetchInterval: pollInterval,
    enabled: wasLaunched(session),
  });
}
