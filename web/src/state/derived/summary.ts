// How a session stands with the operator: its mark, its words, and its place in the list.
import type { Session } from "../../api/types";
import { isLanding, landingLabel } from "./landing";
import { isLive, isOverBudget, nonDefaultRuntime } from "./session";

export type Mark = "asking" | "unseen" | "working" | "idle" | "waiting" | "away" | "failed" | "ended";

export interface SessionSummary {
  session: Session;
  mark: Mark;
  label: string;
}

/** For each session, the finish that the operator last looked at. */
export type SeenWork = Readonly<Record<string, string>>;
export const needsAttention = ({ mark }: SessionSummary) => mark === "asking" || mark === "unseen";

/** Names the work that a session has finished, so that the next piece of work gets a new name. */
export function finishedWorkId(session: Session): string | undefined {
  if (session.end_reason === "exited" || session.end_reason === "failed") {
    return `ended ${Date.parse(session.ended_at ?? "")}`;
  }
  if (!isLive(session) || !session.finished || session.last_turn?.outcome === "cancelled") return undefined;
  // Tokens move only with more work, while seq also moves with a setting or a file.
  return `work ${session.usage.output_tokens || session.seq}`;
}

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

/** Whether these words are the session's guessed status, and not a fact that stands in its place. */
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

/** Whether every word of a filter is found in what a list shows of the session. */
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
