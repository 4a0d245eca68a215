// Tokens and their cost. A cost that is not known is never shown as zero.
import type { Session, Usage } from "../api/types";
import { isShell } from "./standing";

export const noUsage: Usage = { input_tokens: 0, output_tokens: 0, cost_usd: null };

/** The sum's cost is unknown only if both are. */
export function plus(usage: Usage, more: Usage): Usage {
  return {
    input_tokens: usage.input_tokens + more.input_tokens,
    output_tokens: usage.output_tokens + more.output_tokens,
    cost_usd: more.cost_usd === null ? usage.cost_usd : (usage.cost_usd ?? 0) + more.cost_usd,
  };
}

const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const pennies = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });
const compact = new Intl.NumberFormat("en", { notation: "compact" });

export const dollars = (usd: number) => (usd > 0 && usd < 0.01 ? pennies : cents).format(usd);
export const costOf = ({ cost_usd }: Usage) => (cost_usd === null ? "unknown" : dollars(cost_usd));
export const tokensOf = (usage: Usage) => `${compact.format(usage.input_tokens + usage.output_tokens)} tokens`;

export function describeUsage(usage: Usage): string {
  if (usage.input_tokens + usage.output_tokens === 0) return "Its agent has reported no tokens";
  return `${usage.input_tokens.toLocaleString("en")} tokens in, ${usage.output_tokens.toLocaleString("en")} out`;
}

/** What these sessions have used in all, unless none has reported anything. Shells cost nothing. */
export function describeTotal(sessions: Session[]): { short: string; long: string } | undefined {
  const total = sessions.reduce((sum, { usage }) => plus(sum, usage), noUsage);
  if (total.cost_usd === null) {
    const text = `${tokensOf(total)}, cost unknown`;
    return total.output_tokens > 0 ? { short: text, long: text } : undefined;
  }
  const unknown = sessions.filter((session) => session.usage.cost_usd === null && !isShell(session)).length;
  const long = `${costOf(total)} and ${tokensOf(total)} in all`;
  if (unknown === 0) return { short: `${costOf(total)} in all`, long };
  return {
    short: `${costOf(total)} + ${unknown} unknown`,
    long: `${long}, leaving out ${unknown} whose cost is unknown`,
  };
}
