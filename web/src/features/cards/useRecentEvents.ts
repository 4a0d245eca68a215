import { useQuery } from "@tanstack/react-query";
import { readEvents } from "../../api/events";
import { toLogEntries } from "../../state/events/log-entries";
import { sessionKey } from "../../state/queries/keys";

// Input and guessed statuses are left out, because they would crowd out everything else. The Logs tab shows them.
const notableTypes = [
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

/** Returns the log entries for a session's last few notable events. */
export function useRecentEvents(id: string) {
  const { data = [] } = useQuery({
    queryKey: sessionKey("recent", id),
    queryFn: ({ signal }) => readEvents(id, { reverse: true, limit: 5, type: notableTypes }, signal),
    select: ({ events }) => toLogEntries(events),
  });
  return data;
}
