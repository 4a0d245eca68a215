import type { Dispatch } from "../../api/types";
import { useOffer } from "../../state/queries/useSessionOptions";
import { AgentSelect } from "../../ui/AgentSelect";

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

const labelsIn = (text: string) => text.split(",").flatMap((label) => label.trim() || []);

/** The form's values, and the dispatch that they stand for. */
export function useDispatchForm(saved: Dispatch, edits: Edits, hasCheck: boolean, checkedOut: string) {
  const offer = useOffer();
  const agents = offer.agents.filter(([name]) => name !== "shell");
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
  const asks = offer.infoOf(values.agent)?.asks ?? false;
  const dispatch: Dispatch = {
    ...saved,
    // A model and a budget were for the agent that they were set with.
    ...(values.agent !== saved.agent && { model: undefined, budget_usd: undefined }),
    agent: values.agent,
    base: values.base.trim() || checkedOut,
    base_from_checkout: edits.base === undefined ? !named : edits.base.trim() === "",
    max: Number(values.max),
    labels: labelsIn(values.labels),
    exclude_labels: labelsIn(values.exclude_labels),
    approvals: asks ? (values.approvals === "auto" ? "auto" : "ask") : undefined,
    land: values.land && hasCheck,
  };
  return { agents, asks, hasCheck, values, dispatch };
}

type Props = ReturnType<typeof useDispatchForm> & { onChange(edits: Edits): void };

export function DispatchFields({ agents, asks, hasCheck, values, dispatch, onChange }: Props) {
  const field = (name: Exclude<keyof Edits, "land">) => ({
    className: "input",
    value: values[name],
    onChange: ({ target }: { target: { value: string } }) => onChange({ [name]: target.value }),
  });
  return (
    <>
      <div className="dispatch-pair">
        {/* biome-ignore lint/a11y/noLabelWithoutControl: the component is a select */}
        <label>
          Agent
          <AgentSelect agents={agents} {...field("agent")}>
            {!values.agent && <option value="">None is installed</option>}
          </AgentSelect>
        </label>
        <label title="How many of its sessions may be running or in review">
          At a time
          <input type="number" required min={1} max={100} {...field("max")} />
        </label>
      </div>
      <label title="Sessions start from this branch, and their work lands on it">
        Base
        <input spellCheck={false} placeholder="The branch that is checked out" {...field("base")} />
      </label>
      <label>
        With all of these labels
        <input spellCheck={false} placeholder="Any. Separate them with commas" {...field("labels")} />
      </label>
      <label>
        And none of these
        <input spellCheck={false} placeholder="None" {...field("exclude_labels")} />
      </label>
      {asks && (
        <label>
          Approvals
          <select {...field("approvals")}>
            <option value="ask">Ask me</option>
            <option value="auto">Approve everything</option>
          </select>
        </label>
      )}
      <div>
        <label className="row">
          <input
            type="checkbox"
            aria-describedby="dispatch-land"
            disabled={!hasCheck}
            checked={dispatch.land}
            onChange={({ target }) => onChange({ land: target.checked })}
          />
          Land without review
        </label>
        <p id="dispatch-land" className="dispatch-note dim">
          {hasCheck ? (
            `Finished work lands on ${dispatch.base || "the base"} as soon as the repo's check passes on it, and nobody reads it first.`
          ) : (
            <>
              It needs a check, and this repo has none. Give its <code>[[repos]]</code> entry in the config one.
            </>
          )}
        </p>
      </div>
    </>
  );
}
