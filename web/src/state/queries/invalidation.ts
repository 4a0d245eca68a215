import type { EventType, LogEvent } from "../../api/types";
import { queryClient } from "./client";
import { beadsKey, dispatchKey, keyOf, racesKey, rulesKey, type Topic } from "./keys";

/** The events that a session's timeline is made of. */
export const timelineTypes: EventType[] = [
  "session.created",
  "session.status",
  "session.ended",
  "session.resumed",
  "turn.started",
  "turn.finished",
  "escalation.opened",
  "check.finished",
  "land.succeeded",
  "land.failed",
  "checkpoint.created",
  "rewind.finished",
];

function topicsOf({ type }: LogEvent): Topic[] {
  if (type === "input.sent" || type === "session.status") return ["log"];
  if (type === "worktree.changed" || type === "rewind.finished") return ["log", "recent", "status", "diff"];
  // A review that is not delivered becomes drafts again.
  if (type.startsWith("comment.") || type === "review.sent" || type === "message.settled")
    return ["log", "recent", "comments"];
  if (type === "models.listed") return ["log", "models"];
  return ["log", "recent", "status"];
}

const movesBeads = /^(bead|land|dispatch|work)\.|^session\.(created|ended|resumed|removed)$|^turn\.started$/;
const movesRaces = /^(race|check|land|turn|work|usage|escalation|worktree)\.|^session\.(ended|resumed|removed)$/;

const batchDelay = 150;
const due = new Set<string>();

/** Fetches again whatever an event made stale. A burst of events costs one fetch. */
export function refreshAfter(event: LogEvent) {
  for (const topic of topicsOf(event)) refreshSoon(keyOf(topic, event.session_id));
  if (event.type.startsWith("rule.") || event.type === "session.removed") refreshSoon(rulesKey);
  if (timelineTypes.includes(event.type)) refreshSoon(keyOf("timeline", event.session_id));
  if (movesRaces.test(event.type)) refreshSoon(racesKey);
  if (movesBeads.test(event.type)) [beadsKey, dispatchKey].forEach(refreshSoon);
}

function refreshSoon(queryKey: string[]) {
  const name = queryKey.join();
  if (due.has(name) || !queryClient.getQueryCache().find({ queryKey, exact: false })) return;
  due.add(name);
  setTimeout(() => {
    due.delete(name);
    // A fetch under way may have been answered before the event.
    if (queryClient.isFetching({ queryKey })) refreshSoon(queryKey);
    else void queryClient.invalidateQueries({ queryKey });
  }, batchDelay);
}
