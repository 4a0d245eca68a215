import { useQuery } from "@tanstack/react-query";
import { readEvents } from "../../api/events";
import { entriesOf } from "../../state/events/log-entries";
import { keyOf } from "../../state/queries/keys";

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
