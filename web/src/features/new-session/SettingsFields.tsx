import type { Session, Settings } from "../../api/types";

export interface SettingsDraft {
  model?: string;
  approvals?: string;
  budget?: string;
}

type Support = Record<keyof SettingsDraft, boolean>;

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

interface Props {
  support: Support;
  draft: SettingsDraft;
  onChange(change: SettingsDraft): void;
}

export function SettingsFields({ support, draft, onChange }: Props) {
  if (!Object.values(support).includes(true)) return null;
  const field = (name: keyof SettingsDraft, fallback = "") => ({
    className: "input",
    value: draft[name] ?? fallback,
    onChange: ({ target }: { target: { value: string } }) => onChange({ [name]: target.value }),
  });
  return (
    <div className="field-pair settings-fields">
      {support.model && (
        <label>
          Model
          <input spellCheck={false} maxLength={200} placeholder="The agent's own" {...field("model")} />
        </label>
      )}
      {support.approvals && (
        <label>
          Approvals
          <select {...field("approvals", "ask")}>
            <option value="ask">Ask me</option>
            <option value="auto">Approve everything</option>
          </select>
        </label>
      )}
      {support.budget && (
        <label>
          Budget in USD
          <input type="number" min={0.0001} step="any" placeholder="None" {...field("budget")} />
        </label>
      )}
    </div>
  );
}
