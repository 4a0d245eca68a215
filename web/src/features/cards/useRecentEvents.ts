import { useQuery } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import { readEvents } from "../../api/events";
import type { Session } from "../../api/types";
import { wasLaunched } from "../../state/derived/summary";
import { entriesOf } from "../../state/events/log-entries";
import { keyOf, pollInterval } from "../../state/queries/invalidation";

export function useWorkStatus(session: Session) {
  const { id } = session;
  return useQuery({
    queryKey: keyOf("status", id),
    queryFn: ({ signal }) => body(client.GET("/sessions/{id}/status", { params: { path: { id } }, signal })),
    refetchInterval: pollInterval,
    enabled: wasLaunched(session),
  });
}

// Typing and guessed statuses would crowd out everything else. Logs has them.
const notable = [
  "session.created",
  "session.ended",
  "session.resumed",
  "worktree",
  "turn.cancelled",
  "turn.finished",
  "message.created",
  "escalation",
  "rule",
  "land",
  "review",
  "rewind.finished",
  "rewind.failed",
  "check.finished",
];

export function useRecentEvents(id: string) {
  const { data = [] } = useQuery({
    queryKey: keyOf("recent", id),
    queryFn: ({ signal }) => readEvents(id, { reverse: true, limit: 5, type: notable }, signal),
    select: ({ events }) => entriesOf(events),
  });
  return data;
}
