import type { PayloadOf } from "../../api/types";
import { formatDollars } from "../derived/usage";

export const landFailures = {
  conflict: "it conflicts with the base",
  check: "the check failed",
  dirty_base: "a checkout has changes in the way",
  changed: "the work changed after its review",
  secrets: "it has new files that look like secrets",
  empty: "there was nothing to land",
  error: "something went wrong",
};

const decisions = { approve: "Approved", deny: "Denied", answer: "Answered" };

export function describeAnswer({ state, answer }: PayloadOf<"escalation.closed">): string {
  if (!answer) return state === "answered" ? "Answered" : "No longer needs an answer";
  return decisions[answer.decision] + (answer.text ? `: ${previewText(answer.text)}` : "");
}

export function describeSettings({ model, approvals, budget_usd, no_budget }: PayloadOf<"session.configured">): string {
  return [
    model && `the model to ${model}`,
    approvals && `approvals to ${approvals}`,
    budget_usd && `the budget to ${formatDollars(budget_usd)}`,
    no_budget && "the budget to none",
  ]
    .filter(Boolean)
    .join(", ");
}

/**
 * Returns the start of an agent's text, for one line. Unicode's text direction controls are replaced, because they
 * could make a command look like another.
 */
export const previewText = (text: string) => text.slice(0, 500).replace(/\p{Bidi_Control}/gu, "\ufffd");

export const withCause = (text: string, cause?: string) => (cause ? `${text} (${cause})` : text);
export const countOf = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
