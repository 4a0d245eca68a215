import type { Session } from "../../api/types";

/** Returns whether the session has not ended. A queued or unreachable session is live too. */
export const isLive = (session: Session) => session.status !== "ended";

/** Returns whether the session's program is known to be running. */
export const isRunning = ({ status }: Session) => status === "working" || status === "prompting" || status === "idle";

export const isLost = (session: Session) => session.end_reason === "lost";

/** Returns whether the session's program has been started, even if it ended later. */
export const wasLaunched = (session: Session) => session.capabilities.length > 0 || isRunning(session);

export const isOverBudget = ({ budget_usd, usage }: Session) =>
  Boolean(budget_usd && (usage.cost_usd ?? 0) >= budget_usd);

export const isShell = (session: Session) => session.agent === "shell";

/** Returns whether the session runs a shell or a fixed command, and so has no conversation. */
export const isPlainCommand = (session: Session) => isShell(session) || session.command !== undefined;

/**
 * Returns whether the session has a chat. The protocol is checked too, because capabilities arrive only with the
 * launch.
 */
export const hasChat = (session: Session) =>
  hasCapability(session, "chat") || session.protocol === "pi" || session.protocol === "acp";

export function hasCapability(session: Session, capability: Session["capabilities"][number]) {
  return session.capabilities.includes(capability);
}

/** Returns what a session that is queued or starting is waiting for. */
export function waitReason({ status, queue_reason, activity }: Session): string | undefined {
  return status === "queued" ? queue_reason : status === "starting" ? activity : undefined;
}

/** Returns the session's runtime, or undefined for the default one, which is not worth showing. */
export const nonDefaultRuntime = ({ runtime }: Session) => (runtime === "tmux" ? undefined : runtime);
