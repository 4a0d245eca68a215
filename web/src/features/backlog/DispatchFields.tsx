import { AgentSelect } from "../../ui/AgentSelect";
import type { DispatchEdits, useDispatchForm } from "./useDispatchForm";

type Props = ReturnType<typeof useDispatchForm> & { onChange(edits: DispatchEdits): void };

export function DispatchFields({ agents, asks, hasCheck, values, dispatch, onChange }: Props) {
  const field = (name: Exclude<keyof DispatchEdits, "land">) => ({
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
