import { useMemo } from "react";
import { create } from "zustand";
import type { Session } from "../../api/types";
import { rank } from "../derived/ranking";
import { isLost } from "../derived/session";
import { finishOf, needsYou, type Standing, standingOf } from "../derived/summary";
import type { Sessions } from "../events/reduce-sessions";
import { usePreferences } from "../preferences/store";

/** Every session, as of the feed's place in the log. */
export const useSessions = create<{ byId: Sessions; loaded: boolean }>(() => ({ byId: new Map(), loaded: false }));

/** Every session, in the rail's order. */
export const useStandings = create<Standing[]>(() => []);

function rerank() {
  useStandings.setState(rank(useSessions.getState().byId.values(), usePreferences.getState().seen), true);
}
useSessions.subscribe(rerank);
usePreferences.subscribe((now, before) => now.seen !== before.seen && rerank());

export function useSession(id: string | undefined): Session | undefined {
  return useSessions(({ byId }) => (id ? byId.get(id) : undefined));
}

/** The sessions whose processes vanished. */
export function useLost(): Session[] {
  const standings = useStandings();
  return useMemo(() => standings.map(({ session }) => session).filter(isLost), [standings]);
}

/** Notes that the operator has seen these sessions' finished work, and forgets removed sessions. */
export function markSeen(sessions: Session[]) {
  const { seen } = usePreferences.getState();
  const news = sessions.flatMap((session) => {
    const finish = finishOf(session);
    return finish && finish !== seen[session.id] ? [[session.id, finish]] : [];
  });
  if (news.length === 0) return;
  const { byId } = useSessions.getState();
  const kept = Object.entries(seen).filter(([id]) => byId.has(id));
  usePreferences.setState({ seen: Object.fromEntries([...kept, ...news]) });
}

/** Returns how many sessions need the user's attention. */
export function useAttentionCount(): number {
  return useStandings((standings) => standings.filter(needsYou).length);
}

/** Returns the summary of one session. */
export function useSummary(session: Session): Standing {
  const seen = usePreferences(({ seen }) => seen);
  return standingOf(session, seen);
}
