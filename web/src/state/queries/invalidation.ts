import type { EventType, LogEvent } from "../../api/types";
import { queryClient } from "./client";
import { beadsKey, dispatchKey, racesKey, rulesKey, sessionKey, type Topic } from "./keys";

/** The types of event that a session's timeline is built from. */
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

function staleTopics({ type }: LogEvent): Topic[] {
  if (type === "input.sent" || type === "session.status") return ["log"];
  if (type === "worktree.changed" || type === "rewind.finished") return ["log", "recent", "status", "diff"];
  // The comments of a review that is not delivered become drafts again.
  if (type.startsWith("comment.") || type === "review.sent" || type === "message.settled")
    return ["log", "recent", "comments"];
  if (type === "models.listed") return ["log", "models"];
  return ["log", "recent", "status"];
}

const affectsBeads = /^(bead|land|dispatch|work)\.|^session\.(created|ended|resumed|removed)$|^turn\.started$/;
const affectsRaces = /^(race|check|land|turn|work|usage|escalation|worktree)\.|^session\.(ended|resumed|removed)$/;

const batchDelay = 150;
const scheduled = new Set<string>();

/**
 * Refetches the queries that an event made stale. A burst of events causes one fetch. An event that is not named in
 * this file refetches the session's log, recent events and git status.
 */
export function invalidateAfter(event: LogEvent) {
  for (const topic of staleTopics(event)) scheduleInvalidation(sessionKey(topic, event.session_id));
  if (event.type.startsWith("rule.") || event.type === "session.removed") scheduleInvalidation(rulesKey);
  if (timelineTypes.includes(event.type)) scheduleInvalidation(sessionKey("timeline", event.session_id));
  if (affectsRaces.test(event.type)) scheduleInvalidation(racesKey);
  if (affectsBeads.test(event.type)) [beadsKey, dispatchKey].forEach(scheduleInvalidation);
}

function scheduleInvalidation(queryKey: string[]) {
  const name = queryKey.join();
  if (scheduled.has(name) || !queryClient.getQueryCache().find({ queryKey, exact: false })) return;
  scheduled.add(name);
  setTimeout(() => {
    scheduled.delete(name);
    // A fetch that is in flight may have been answered before the event, so wait for it and fetch again.
    if (queryClient.isFetching({ queryKey })) scheduleInvalidation(queryKey);
    else void queryClient.invalidateQueries({ queryKey });
  }, batchDelay);
}
