import type { Session } from "../../api/types";
import { isLive } from "./session";
import { type Seen, type Standing, standingOf } from "./summary";

interface Ranked {
  standing: Standing;
  tier: number;
  since: number;
  seenAs?: string;
}

// An event replaces one session, so the others need not be looked at again.
const ranked = new WeakMap<Session, Ranked>();

function rankOf(session: Session, seen: Seen): Ranked {
  const known = ranked.get(session);
  if (known && known.seenAs === seen[session.id]) return known;
  const standing = standingOf(session, seen);
  const need = standing.mark === "asking" ? 0 : standing.mark === "unseen" ? 1 : 2;
  const since = Date.parse(session.ended_at ?? session.created_at);
  const fresh = { standing, since, tier: need + (isLive(session) ? 0 : 3), seenAs: seen[session.id] };
  ranked.set(session, fresh);
  return fresh;
}

/** Live before ended; in each, those who need you first, and then the newest. */
export function rank(sessions: Iterable<Session>, seen: Seen): Standing[] {
  return Array.from(sessions, (session) => rankOf(session, seen))
    .reverse()
    .sort((a, b) => a.tier - b.tier || b.since - a.since)
    .map(({ standing }) => standing);
}
