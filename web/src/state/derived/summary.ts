// Summarizes a session for lists and headings: a status mark and a short label.
import type { Session } from "../../api/types";
import { isLanding, landingLabel } from "./landing";
import { isLive, isOverBudget, nonDefaultRuntime } from "./session";

/** The icon for a session's status. "asking" waits for an answer, and "unseen" has finished work to look at. */
export type Mark = "asking" | "unseen" | "working" | "idle" | "waiting" | "away" | "failed" | "ended";

export interface SessionSummary {
  session: Session;
  mark: Mark;
  label: string;
}

/** The `finishedWorkId` that the user last saw, by session id. */
export type SeenWork = Readonly<Record<string, string>>;

export const needsAttention = ({ mark }: SessionSummary) => mark === "asking" || mark === "unseen";

/**
 * Returns an id for the session's finished work, which changes when the session finishes more work. It is undefined if
 * there is no finished work.
 */
export function finishedWorkId(session: Session): string | undefined {
  if (session.end_reason === "exited" || session.end_reason === "failed") {
    return `ended ${Date.parse(session.ended_at ?? "")}`;
  }
  if (!isLive(session) || !session.finished || session.last_turn?.outcome === "cancelled") return undefined;
  // Prefer the token count, which changes only with more work. `seq` also changes with a setting or a file.
  return `work ${session.usage.output_tokens || session.seq}`;
}

/**
 * Returns a session's mark and label. It describes the first of these that applies: an open escalation, a landing,
 * unseen work, or the session's status.
 */
export function summarize(session: Session, seen: SeenWork): SessionSummary {
  const escalation = session.waiting.find(({ kind }) => kind !== "alert") ?? session.waiting[0];
  if (escalation) return { session, mark: "asking", label: escalation.title || "Waits for you" };
  const [mark, label] = describeStatus(session);
  const landing = mark !== "asking" && landingLabel(session);
  if (landing) return { session, mark: isLanding(session) ? "waiting" : mark, label: landing };
  const workId = finishedWorkId(session);
  if (!workId || seen[session.id] === workId) return { session, mark, label };
  return { session, mark: "unseen", label: isLive(session) ? "Ready to review" : label };
}

/** Returns whether a label is the session's guessed status, as opposed to a fact such as "Landed on main". */
export function isGuess(session: Session, label: string) {
  return session.status_guessed && label === describeStatus(session)[1];
}

function describeStatus(session: Session): [Mark, string] {
  if (session.rewinding) return ["waiting", "Rewinding"];
  switch (session.status) {
    case "queued":
      return ["waiting", "Queued"];
    case "starting":
      return ["waiting", "Starting"];
    case "working":
      return ["working", "Working"];
    case "prompting":
      return ["asking", "Waits for you"];
    case "idle":
      if (isOverBudget(session)) return ["failed", "Over budget"];
      return session.last_turn?.outcome === "failed" ? ["failed", "Turn failed"] : ["idle", "Idle"];
    case "unreachable":
      return ["away", "Unreachable"];
    case "ended":
      return describeEnd(session);
  }
}

function describeEnd({ end_reason, exit_code }: Session): [Mark, string] {
  switch (end_reason) {
    case "failed":
      return ["failed", "Failed to start"];
    case "lost":
      return ["away", "Lost"];
    case "stopped":
      return ["ended", "Stopped"];
    default:
      return exit_code ? ["failed", `Exited with ${exit_code}`] : ["ended", "Finished"];
  }
}

/** Returns whether every word of a filter occurs in the text that a list shows for the session. */
export function matchesFilter({ session, label }: SessionSummary, filter: string): boolean {
  if (!filter) return true;
  const text = [
    session.title,
    session.agent,
    session.id,
    session.bead,
    session.worktree?.branch,
    session.repo,
    nonDefaultRuntime(session),
    label,
  ]
    .join(" ")
    .toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((term) => text.includes(term));
}
