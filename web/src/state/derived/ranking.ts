import type { Session } from "../../api/types";
import { isLive } from "./session";
import { type SeenWork, type SessionSummary, summarize } from "./summary";

interface Ranked {
  summary: SessionSummary;
  tier: number;
  since: number;
  seenAs?: string;
}

// An event replaces only one session object, so the ranks of the others can be reused.
const rankCache = new WeakMap<Session, Ranked>();

function rankOf(session: Session, seen: SeenWork): Ranked {
  const known = rankCache.get(session);
  if (known && known.seenAs === seen[session.id]) return known;
  const summary = summarize(session, seen);
  const need = summary.mark === "asking" ? 0 : summary.mark === "unseen" ? 1 : 2;
  const since = Date.parse(session.ended_at ?? session.created_at);
  const fresh = { summary, since, tier: need + (isLive(session) ? 0 : 3), seenAs: seen[session.id] };
  rankCache.set(session, fresh);
  return fresh;
}

/** Sorts sessions: live before ended, then those that need attention first, then the newest first. */
export function rankSessions(sessions: Iterable<Session>, seen: SeenWork): SessionSummary[] {
  return Array.from(sessions, (session) => rankOf(session, seen))
    .reverse()
    .sort((a, b) => a.tier - b.tier || b.since - a.since)
    .map(({ summary }) => summary);
}
