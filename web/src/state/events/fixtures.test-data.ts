import type { LogEvent, Session } from "../../api/types";
import { reduceSessions } from "./reduce-sessions";

type Step = [type: string, payload: object];

export const created: Step = ["session.created", { title: "Fix", agent: "pi", runtime: "tmux", repo: "/top/sub" }];

/** Returns these events as the log of one session, whose id is "s". */
export function logOf(...steps: Step[]): LogEvent[] {
  return steps.map(([type, payload], index) => {
    const event = { seq: index + 1, session_id: "s", actor: "operator", time: "2026-01-01T00:00:00Z", type, payload };
    return event as LogEvent;
  });
}

export function sessionWith(fields: Partial<Session>): Session {
  return { ...(reduceSessions(new Map(), logOf(created)).get("s") as Session), ...fields };
}
