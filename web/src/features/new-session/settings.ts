import type { Session, Settings } from "../../api/types";

export interface SettingsDraft {
  model?: string;
  approvals?: string;
  budget?: string;
}

export type Support = Record<keyof SettingsDraft, boolean>;

export function supportOf(capabilities: Session["capabilities"] = [], asks = false): Support {
  return { model: capabilities.includes("model"), approvals: asks, budget: capabilities.includes("budget") };
}

/** Leaves out what was typed for another agent, which this one would refuse. An empty budget lifts the one from `before`. */
export function settingsOf({ model, approvals, budget }: SettingsDraft, support: Support, before?: Session): Settings {
  return {
    model: (support.model && model?.trim()) || undefined,
    approvals: support.approvals ? (approvals === "auto" ? "auto" : "ask") : undefined,
    budget_usd: support.budget && budget ? Number(budget) : undefined,
    no_budget: before?.budget_usd && support.budget && !budget ? true : undefined,
  };
}
