import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import type { Session } from "../../api/types";
import { wasLaunched } from "../../state/derived/session";
import { pollInterval } from "../../state/queries/client";
import { sessionKey } from "../../state/queries/keys";

/** Polls a session's git status, worktree and beads. */
export function useWorkStatus(session: Session) {
  const { id } = session;
  return useQuery({
    queryKey: sessionKey("status", id),
    queryFn: ({ signal }) => responseBody(client.GET("/sessions/{id}/status", { params: { path: { id } }, signal })),
    refetchInterval: pollInterval,
    enabled: wasLaunched(session),
  });
}
