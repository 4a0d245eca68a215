import type { Dispatch } from "../../api/types";
import { useSessionOptions } from "../../state/queries/useSessionOptions";

/** What the operator has typed over a dispatch's settings. */
export interface Edits {
  agent?: string;
  base?: string;
  max?: string;
  labels?: string;
  exclude_labels?: string;
  approvals?: string;
  land?: boolean;
}

const parseLabels = (text: string) => text.split(",").flatMap((label) => label.trim() || []);

/** The form's values, and the dispatch that they stand for. */
export function useDispatchForm(saved: Dispatch, edits: Edits, hasCheck: boolean, checkedOut: string) {
  const options = useSessionOptions();
  const agents = options.agents.filter(([name]) => name !== "shell");
  // A base that nobody named is the checked-out branch, and is fixed while dispatch is on.
  const named = Boolean(saved.base) && !saved.base_from_checkout;
  const savedBase = named || saved.enabled ? (saved.base ?? "") : checkedOut;
  const values: Required<Edits> = {
    agent: saved.agent || (agents.find(([, installed]) => installed)?.[0] ?? ""),
    base: savedBase,
    max: String(saved.max ?? 3),
    labels: saved.labels?.join(", ") ?? "",
    exclude_labels: saved.exclude_labels?.join(", ") ?? "",
    approvals: saved.approvals ?? "ask",
    land: saved.land ?? false,
    ...edits,
  };
  const asks = options.infoOf(values.agent)?.asks ?? false;
  const dispatch: Dispatch = {
    ...saved,
    // A model and a budget were for the agent that they were set with.
    ...(values.agent !== saved.agent && { model: undefined, budget_usd: undefined }),
    agent: values.agent,
    base: values.base.trim() || checkedOut,
    base_from_checkout: edits.base === undefined ? !named : edits.base.trim() === "",
    max: Number(values.max),
    labels: parseLabels(values.labels),
    exclude_labels: parseLabels(values.exclude_labels),
    approvals: asks ? (values.approvals === "auto" ? "auto" : "ask") : undefined,
    land: values.land && hasCheck,
  };
  return { agents, asks, hasCheck, values, dispatch };
}
