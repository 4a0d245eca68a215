// How a session stands with the operator: its mark, its words, and its place in the list.
import type { Session } from "../../api/types";
import { isLanding, landingWords } from "./landing";

export type Mark = "asking" | "unseen" | "working" | "idle" | "waiting" | "away" | "failed" | "ended";

export interface Standing {
  session: Session;
  mark: Mark;
  words: string;
}

/** For each session, the finish that the operator last looked at. */
export type Seen = Readonly<Record<string, string>>;

export const isLive = (session: Session) => session.status !== "ended";
export const isRunning = ({ status }: Session) => status === "working" || status === "prompting" || status === "idle";
export const isLost = (session: Session) => session.end_reason === "lost";
export const wasLaunched = (session: Session) => session.capabilities.length > 0 || isRunning(session);
export const isOverBudget = ({ budget_usd, usage }: Session) =>
  Boolean(budget_usd && (usage.cost_usd ?? 0) >= budget_usd);
export const needsYou = ({ mark }: Standing) => mark === "asking" || mark === "unseen";

export const isShell = (session: Session) => session.agent === "shell";
/** It runs what it is told, and has no conversation. */
export const isPlain = (session: Session) => isShell(session) || session.command !== undefined;
/** Its protocol tells before its capabilities do, which come with the launch. */
export const hasChat = (session: Session) =>
  can(session, "chat") || session.protocol === "pi" || session.protocol === "acp";

export function can(session: Session, capability: Session["capabilities"][number]) {
  return session.capabilities.includes(capability);
}

/** Names the work that a session has finished, so that the next piece of work gets a new name. */
export function finishOf(session: Session): string | undefined {
  if (session.end_reason === "exited" || session.end_reason === "failed") {
    return `ended ${Date.parse(session.ended_at ?? "")}`;
  }
  if (!isLive(session) || !session.finished || session.last_turn?.outcome === "cancelled") return undefined;
  // Tokens move only with more work, while seq also moves with a setting or a file.
  return `work ${session.usage.output_tokens || session.seq}`;
}

export function standingOf(session: Session, seen: Seen): Standing {
  const wanted = session.waiting.find(({ kind }) => kind !== "alert") ?? session.waiting[0];
  if (wanted) return { session, mark: "asking", words: wanted.title || "Waits for you" };
  const [mark, words] = describe(session);
  const landing = mark !== "asking" && landingWords(session);
  if (landing) return { session, mark: isLanding(session) ? "waiting" : mark, words: landing };
  const finish = finishOf(session);
  if (!finish || seen[session.id] === finish) return { session, mark, words };
  return { session, mark: "unseen", words: isLive(session) ? "Ready to review" : words };
}

/** Whether these words are the session's guessed status, and not a fact that stands in its place. */
export function isGuess(session: Session, words: string) {
  return session.status_guessed && words === describe(session)[1];
}

/** What a session that is not running yet is waiting for. */
export function waitOf({ status, queue_reason, activity }: Session): string | undefined {
  return status === "queued" ? queue_reason : status === "starting" ? activity : undefined;
}

/** The usual runtime goes without saying. */
export const unusualRuntime = ({ runtime }: Session) => (runtime === "tmux" ? undefined : runtime);

function describe(session: Session): [Mark, string] {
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

/** Whether every word of a filter is found in what a list shows of the session. */
export function matches({ session, words }: Standing, filter: string): boolean {
  if (!filter) return true;
  const text = [
    session.title,
    session.agent,
    session.id,
    session.bead,
    session.worktree?.branch,
    session.repo,
    unusualRuntime(session),
    words,
  ]
    .join(" ")
    .toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
