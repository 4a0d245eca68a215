import type { Session } from "../../api/types";

export const isLive = (session: Session) => session.status !== "ended";
export const isRunning = ({ status }: Session) => status === "working" || status === "prompting" || status === "idle";
export const isLost = (session: Session) => session.end_reason === "lost";
export const wasLaunched = (session: Session) => session.capabilities.length > 0 || isRunning(session);
export const isOverBudget = ({ budget_usd, usage }: Session) =>
  Boolean(budget_usd && (usage.cost_usd ?? 0) >= budget_usd);

export const isShell = (session: Session) => session.agent === "shell";
/** It runs what it is told, and has no conversation. */
export const isPlainCommand = (session: Session) => isShell(session) || session.command !== undefined;
/** Its protocol tells before its capabilities do, which come with the launch. */
export const hasChat = (session: Session) =>
  hasCapability(session, "chat") || session.protocol === "pi" || session.protocol === "acp";

export function hasCapability(session: Session, capability: Session["capabilities"][number]) {
  return session.capabilities.includes(capability);
}

/** What a session that is not running yet is waiting for. */
export function waitReason({ status, queue_reason, activity }: Session): string | undefined {
  return status === "queued" ? queue_reason : status === "starting" ? activity : undefined;
}

/** The usual runtime goes without saying. */
export const nonDefaultRuntime = ({ runtime }: Session) => (runtime === "tmux" ? undefined : runtime);
