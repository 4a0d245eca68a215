import type { LogEvent, Session } from "../../api/types";
import { noUsage, plus } from "../derived/usage";
import { changeByLanding } from "./reducer-landing";
import { changeByTimeline } from "./reducer-timeline";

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
  const change =
    changeBy(event, session) ??
    changeByConversation(event, session) ??
    changeByLanding(event, session) ??
    changeByTimeline(event);
  return change ? { ...session, ...change, seq: event.seq } : session;
}

function created(event: Extract<LogEvent, { type: "session.created" }>): Session {
  const { title, agent, command, protocol, runtime, repo, model, approvals, budget_usd, may_spawn, parent } =
    event.payload;
  return {
    id: event.session_id,
    seq: event.seq,
    tenant: event.tenant,
    created_at: event.time,
    title,
    agent,
    command,
    protocol,
    runtime,
    repo,
    image: event.payload.image,
    labels: event.payload.labels,
    fork: event.payload.fork,
    race: event.payload.race,
    capabilities: [],
    changes: { files: 0, additions: 0, deletions: 0 },
    bead: event.payload.bead,
    dispatched: event.payload.dispatched,
    conflicts: [],
    notices: [],
    status: "queued",
    status_guessed: false,
    finished: false,
    waiting: [],
    usage: noUsage,
    model,
    approvals: approvals ?? "ask",
    budget_usd,
    may_spawn,
    parent,
  };
}

function changeBy({ type, payload, time }: LogEvent, session: Session): Partial<Session> | undefined {
  switch (type) {
    case "session.waiting":
      return { queue_reason: payload.reason };
    case "session.assigned":
      return { status: "starting", worker: payload.worker, queue_reason: undefined };
    case "session.preparing":
      return { activity: payload.step || undefined };
    case "worktree.created":
      return { repo: payload.repo, worktree: payload.worktree, notices: payload.notices ?? [] };
    case "repo.moved":
      return { repo: payload.repo };
    case "worktree.changed":
      return { changes: payload };
    case "session.launched":
      return { capabilities: payload.capabilities, port: payload.port, protocol: payload.protocol };
    case "session.configured":
      return {
        approvals: payload.approvals ?? session.approvals,
        budget_usd: payload.no_budget ? undefined : (payload.budget_usd ?? session.budget_usd),
      };
    case "session.status":
      return { status: payload.status, status_guessed: payload.guessed };
    // The core's seq moves on with these, and it names finished work that has been seen.
    case "turn.cancelled":
    case "stop.requested":
    case "message.dispatched":
    case "message.settled":
    case "rewind.started":
    case "race.pinned":
    case "race.picked":
    case "check.started":
    case "check.finished":
      return {};
    case "session.ended":
      return {
        status: "ended",
        status_guessed: false,
        activity: undefined,
        queue_reason: undefined,
        ended_at: time,
        end_reason: payload.reason,
        exit_code: payload.exit_code,
        error: payload.error,
      };
    case "session.resumed":
      return {
        status: "queued",
        finished: false,
        last_turn: undefined,
        ended_at: undefined,
        end_reason: undefined,
        exit_code: undefined,
        error: undefined,
      };
    default:
      return undefined;
  }
}

function changeByConversation({ type, payload }: LogEvent, session: Session): Partial<Session> | undefined {
  switch (type) {
    case "message.created":
      return payload.role === "user" ? { finished: false } : undefined;
    case "turn.started":
      return { finished: false, last_turn: undefined, turns: (session.turns ?? 0) + 1 };
    case "tool.started":
      return { activity: payload.title };
    case "turn.finished":
      return { last_turn: payload, activity: undefined };
    case "work.finished":
      return { finished: true };
    case "usage.added":
      return { usage: plus(session.usage, payload) };
    case "model.changed":
      return { model: payload.model };
    case "escalation.opened": {
      const { id, kind, title, cause } = payload;
      return { waiting: [...session.waiting, { id, kind, title, cause }] };
    }
    case "escalation.closed":
      return { waiting: session.waiting.filter(({ id }) => id !== payload.id) };
    default:
      return undefined;
  }
}
