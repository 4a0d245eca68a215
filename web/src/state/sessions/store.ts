import { useMemo } from "react";
import { create } from "zustand";
import type { Session } from "../../api/types";
import { rankSessions } from "../derived/ranking";
import { isLost } from "../derived/session";
import { finishedWorkId, needsAttention, type SessionSummary, summarize } from "../derived/summary";
import type { Sessions } from "../events/reduce-sessions";
import { usePreferences } from "../preferences/store";

/** All sessions. The feed keeps them current. */
export const useSessions = create<{ byId: Sessions; loaded: boolean }>(() => ({ byId: new Map(), loaded: false }));

/** The summaries of all sessions, in the order of `rankSessions`. */
export const useSummaries = create<SessionSummary[]>(() => []);

function rerank() {
  useSummaries.setState(rankSessions(useSessions.getState().byId.values(), usePreferences.getState().seen), true);
}

useSessions.subscribe(rerank);
usePreferences.subscribe((now, before) => now.seen !== before.seen && rerank());

export function useSession(id: string | undefined): Session | undefined {
  return useSessions(({ byId }) => (id ? byId.get(id) : undefined));
}

/** Returns the sessions whose processes vanished, as in a reboot. */
export function useLostSessions(): Session[] {
  const summaries = useSummaries();
  return useMemo(() => summaries.map(({ session }) => session).filter(isLost), [summaries]);
}

/** Records that the user has seen these sessions' finished work. It also drops the records of removed sessions. */
export function markSeen(sessions: Session[]) {
  const { seen } = usePreferences.getState();
  const newlySeen = sessions.flatMap((session) => {
    const workId = finishedWorkId(session);
    return workId && workId !== seen[session.id] ? [[session.id, workId]] : [];
  });
  if (newlySeen.length === 0) return;
  const { byId } = useSessions.getState();
  const kept = Object.entries(seen).filter(([id]) => byId.has(id));
  usePreferences.setState({ seen: Object.fromEntries([...kept, ...newlySeen]) });
}

/** Returns how many sessions need the user's attention. */
export function useAttentionCount(): number {
  return useSummaries((summaries) => summaries.filter(needsAttention).length);
}

/** Returns the summary of one session. */
export function useSummary(session: Session): SessionSummary {
  const seen = usePreferences(({ seen }) => seen);
  return summarize(session, seen);
}
