import type { LogEvent, Session } from "../../api/types";
import { noUsage } from "../derived/usage";
import { changedFields } from "./handlers";

export type Sessions = ReadonlyMap<string, Session>;

/**
 * Applies events to the sessions, skipping those that a session already includes. It returns the same map if nothing
 * changed.
 */
export function reduceSessions(sessions: Sessions, events: readonly LogEvent[]): Sessions {
  let next: Map<string, Session> | undefined;
  for (const event of events) {
    const before = (next ?? sessions).get(event.session_id);
    if (before && event.seq <= before.seq) continue;
    const after = apply(before, event);
    if (after === before) continue;
    next ??= new Map(sessions);
    if (after) next.set(after.id, after);
    else next.delete(event.session_id);
  }
  return next ?? sessions;
}

function apply(session: Session | undefined, event: LogEvent): Session | undefined {
  if (event.type === "session.created") return newSession(event);
  if (!session || event.type === "session.removed") return undefined;
  const change = changedFields(session, event);
  return change ? { ...session, ...change, seq: event.seq } : session;
}

function newSession(event: Extract<LogEvent, { type: "session.created" }>): Session {
  const { payload } = event;
  return {
    id: event.session_id,
    seq: event.seq,
    tenant: event.tenant,
    created_at: event.time,
    title: payload.title,
    agent: payload.agent,
    command: payload.command,
    protocol: payload.protocol,
    runtime: payload.runtime,
    repo: payload.repo,
    image: payload.image,
    labels: payload.labels,
    fork: payload.fork,
    race: payload.race,
    capabilities: [],
    changes: { files: 0, additions: 0, deletions: 0 },
    bead: payload.bead,
    dispatched: payload.dispatched,
    conflicts: [],
    notices: [],
    status: "queued",
    status_guessed: false,
    finished: false,
    waiting: [],
    usage: noUsage,
    model: payload.model,
    approvals: payload.approvals ?? "ask",
    budget_usd: payload.budget_usd,
    may_spawn: payload.may_spawn,
    parent: payload.parent,
  };
}
