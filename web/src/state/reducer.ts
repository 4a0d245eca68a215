import type { LogEvent, Session } from "../api/types";

export type Sessions = ReadonlyMap<string, Session>;

/** Applies events to a listing. It gives the same map back if none of them changed anything. */
export function reduce(sessions: Sessions, events: readonly LogEvent[]): Sessions {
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
  if (event.type === "session.created") return created(event);
  if (!session || event.type === "session.removed") return undefined;
  const change = changeBy(event);
  return change ? { ...session, ...change, seq: event.seq } : session;
}

function created(event: Extract<LogEvent, { type: "session.created" }>): Session {
  const { title, agent, command, protocol, runtime, repo } = event.payload;
  return {
    id: event.session_id,
    seq: event.seq,
    created_at: event.time,
    title,
    agent,
    command,
    protocol,
    runtime,
    repo,
    capabilities: [],
    changes: { files: 0, additions: 0, deletions: 0 },
    notices: [],
    status: "queued",
    status_guessed: false,
  };
}

function changeBy({ type, payload, time }: LogEvent): Partial<Session> | undefined {
  switch (type) {
    case "session.assigned":
      return { status: "starting", worker: payload.worker };
    case "worktree.created":
      return { repo: payload.repo, worktree: payload.worktree, notices: payload.notices ?? [] };
    case "worktree.changed":
      return { changes: payload };
    case "session.launched":
      return { capabilities: payload.capabilities, port: payload.port };
    case "session.status":
      return { status: payload.status, status_guessed: payload.guessed };
    case "session.ended":
      return {
        status: "ended",
        status_guessed: false,
        ended_at: time,
        end_reason: payload.reason,
        exit_code: payload.exit_code,
        error: payload.error,
      };
    case "session.resumed":
      return { status: "queued", ended_at: undefined, end_reason: undefined, exit_code: undefined, error: undefined };
    default:
      return undefined;
  }
}
