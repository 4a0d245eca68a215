import type { Session, Settings } from "../../api/types";

export interface SettingsDraft {
  model?: string;
  approvals?: string;
  budget?: string;
}

/** Which of the settings an agent supports. */
export type SupportedSettings = Record<keyof SettingsDraft, boolean>;

export function supportOf(capabilities: Session["capabilities"] = [], asks = false): SupportedSettings {
  return { model: capabilities.includes("model"), approvals: asks, budget: capabilities.includes("budget") };
}

/**
 * Converts the form's values to settings, leaving out those that the agent does not support. If the session `before`
 * has a budget, an empty budget field removes it.
 */
export function settingsOf(
  { model, approvals, budget }: SettingsDraft,
  support: SupportedSettings,
  before?: Session,
): Settings {
  return {
    model: (support.model && model?.trim()) || undefined,
    approvals: support.approvals ? (approvals === "auto" ? "auto" : "ask") : undefined,
    budget_usd: support.budget && budget ? Number(budget) : undefined,
    no_budget: before?.budget_usd && support.budget && !budget ? true : undefined,
  };
}
