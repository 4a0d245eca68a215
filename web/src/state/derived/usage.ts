// Adds up and formats tokens and their cost. An unknown cost is never shown as zero.
import type { Session, Usage, UsageTotal } from "../../api/types";
import { isPlainCommand } from "./session";

export const noUsage: Usage = { input_tokens: 0, output_tokens: 0, cost_usd: null };

const noTotal: UsageTotal = { usage: noUsage, sessions: 0, unknown: 0 };

const isUnpriced = (usage: Usage) => usage.cost_usd === null && usage.input_tokens + usage.output_tokens > 0;

/**
 * Adds two usages. The cost is unknown only if both costs are unknown, and is partial if only some of the tokens had a
 * price.
 */
export function addUsage(usage: Usage, more: Usage): Usage {
  const cost_usd = more.cost_usd === null ? usage.cost_usd : (usage.cost_usd ?? 0) + more.cost_usd;
  const partial = usage.partial || more.partial || (cost_usd !== null && (isUnpriced(usage) || isUnpriced(more)));
  return {
    input_tokens: usage.input_tokens + more.input_tokens,
    output_tokens: usage.output_tokens + more.output_tokens,
    cost_usd,
    ...(partial && { partial }),
  };
}

/** Adds a session's usage to a total. A session with no cost counts as unknown, and does not make the total partial. */
export function addSession({ usage, sessions, unknown }: UsageTotal, more: Usage): UsageTotal {
  return {
    usage: { ...addUsage(usage, more), partial: usage.partial || more.partial },
    sessions: sessions + 1,
    unknown: unknown + Number(more.cost_usd === null),
  };
}

/** Returns false for a shell, a plain command and an agent that never started, unless they reported some usage. */
function countsInTotal(session: Session): boolean {
  const reported = session.usage.cost_usd !== null || isUnpriced(session.usage);
  return reported || !(isPlainCommand(session) || (session.end_reason === "failed" && !session.turns));
}

const usualFormat = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const subCentFormat = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });
const compactFormat = new Intl.NumberFormat("en", { notation: "compact" });

export const formatDollars = (usd: number) => (usd > 0 && usd < 0.01 ? subCentFormat : usualFormat).format(usd);
export const formatCost = ({ cost_usd, partial }: Usage) =>
  cost_usd === null ? "unknown" : `${partial ? "≥ " : ""}${formatDollars(cost_usd)}`;
export const formatTokens = (usage: Usage) =>
  `${compactFormat.format(usage.input_tokens + usage.output_tokens)} tokens`;

const partialNote = "Some tokens had no price, so the real cost is higher";

export function describeUsage(usage: Usage): string {
  if (usage.input_tokens + usage.output_tokens === 0) return "Its agent has reported no tokens";
  const tokens = `${usage.input_tokens.toLocaleString("en")} tokens in, ${usage.output_tokens.toLocaleString("en")} out`;
  return usage.partial ? `${tokens}. ${partialNote}` : tokens;
}

/**
 * Describes the total usage of these sessions and of the removed ones. It returns undefined if
 * nothing was reported.
 */
export function describeTotal(sessions: Session[], removed = noTotal): { short: string; long: string } | undefined {
  const { usage, unknown } = sessions.filter(countsInTotal).reduce((sum, { usage }) => addSession(sum, usage), removed);
  if (usage.cost_usd === null) {
    const text = `${formatTokens(usage)}, cost unknown`;
    return usage.output_tokens > 0 ? { short: text, long: text } : undefined;
  }
  const parts = [`${formatCost(usage)} and ${formatTokens(usage)} in all`];
  if (removed.sessions > 0) parts.push(`with ${removed.sessions} removed`);
  if (unknown > 0) parts.push(`leaving out ${unknown} whose cost is unknown`);
  return {
    short: unknown > 0 ? `${formatCost(usage)} + ${unknown} unknown` : `${formatCost(usage)} in all`,
    long: parts.join(", ") + (usage.partial ? `. ${partialNote}` : ""),
  };
}
