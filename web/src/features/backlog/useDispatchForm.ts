import type { Dispatch } from "../../api/types";
import { useSessionOptions } from "../../state/queries/useSessionOptions";

/** The user's unsaved changes to a dispatch's settings. */
export interface DispatchEdits {
  agent?: string;
  base?: string;
  max?: string;
  labels?: string;
  exclude_labels?: string;
  approvals?: string;
  land?: boolean;
}

const parseLabels = (text: string) => text.split(",").flatMap((label) => label.trim() || []);

/** Returns the form's values, and the dispatch that saving them would send. */
export function useDispatchForm(saved: Dispatch, edits: DispatchEdits, hasCheck: boolean, checkedOut: string) {
  const options = useSessionOptions();
  const agents = options.agents.filter(([name]) => name !== "shell");
  // If the user chose no base, the base is the checked-out branch. While dispatch is on, checking out another branch
  // does not change the base.
  const userChoseBase = Boolean(saved.base) && !saved.base_from_checkout;
  const savedBase = userChoseBase || saved.enabled ? (saved.base ?? "") : checkedOut;
  const values: Required<DispatchEdits> = {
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
    // The saved model and budget belong to the saved agent, so changing the agent clears them.
    ...(values.agent !== saved.agent && { model: undefined, budget_usd: undefined }),
    agent: values.agent,
    base: values.base.trim() || checkedOut,
    base_from_checkout: edits.base === undefined ? !userChoseBase : edits.base.trim() === "",
    max: Number(values.max),
    labels: parseLabels(values.labels),
    exclude_labels: parseLabels(values.exclude_labels),
    approvals: asks ? (values.approvals === "auto" ? "auto" : "ask") : undefined,
    land: values.land && hasCheck,
  };
  return { agents, asks, hasCheck, values, dispatch };
}
