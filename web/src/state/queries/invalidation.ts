import { QueryClient } from "@tanstack/react-query";
import { isPassing } from "../../api/problem";
import type { LogEvent } from "../../api/types";

/** What is fetched about one session. Its query key starts with the topic and the session's id. */
type Topic = "log" | "recent" | "models" | "status" | "diff" | "comments" | "timeline";

export const keyOf = (topic: Topic, sessionId: string, ...rest: string[]) => [topic, sessionId, ...rest];

export const rulesKey = ["rules"];
export const beadsKey = ["beads"];
export const dispatchKey = ["dispatch"];
export const racesKey = ["races"];

/** The events that a session's timeline is made of. */
export const timelineTypes = [
  ...["session.created", "session.status", "session.ended", "session.resumed", "turn.started", "turn.finished"],
  ...["escalation.opened", "check.finished", "land.succeeded", "land.failed", "checkpoint.created", "rewind.finished"],
];

/** How often what is on show is read again from a worktree. */
export const pollInterval = 2000;

// The core is usually on this machine, so the browser's idea of being offline says nothing about it.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      // Unlike a retry, this leaves the failure on show until it has passed.
      refetchInterval: ({ state }) => (state.error && isPassing(state.error) ? pollInterval : false),
      gcTime: 60_000,
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});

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
  }, 150);
}
