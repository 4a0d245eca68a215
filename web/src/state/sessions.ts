import { create } from "zustand";
import type { Session } from "../api/types";
import { usePreferences } from "./preferences";
import type { Sessions } from "./reducer";
import { finishOf, rank, type Standing } from "./standing";

/** Every session, as of the feed's place in the log. */
export const useSessions = create<{ byId: Sessions; loaded: boolean }>(() => ({ byId: new Map(), loaded: false }));

/** Every session, in the rail's order. */
export const useStandings = create<Standing[]>(() => []);

function rerank() {
  useStandings.setState(rank(useSessions.getState().byId.values(), usePreferences.getState().seen), true);
}
useSessions.subscribe(rerank);
usePreferences.subscribe(rerank);

export function useSession(id: string | undefined): Session | undefined {
  return useSessions(({ byId }) => (id ? byId.get(id) : undefined));
}

/** Notes that the operator has seen these sessions' finished work, and forgets removed sessions. */
export function markSeen(sessions: Session[]) {
  const { byId } = useSessions.getState();
  const seen = Object.fromEntries(Object.entries(usePreferences.getState().seen).filter(([id]) => byId.has(id)));
  for (const session of sessions) {
    const finish = finishOf(session);
    if (finish) seen[session.id] = finish;
  }
  usePreferences.setState({ seen });
}
