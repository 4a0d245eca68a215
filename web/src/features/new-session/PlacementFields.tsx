import type { SessionOptions } from "../../state/queries/useSessionOptions";
import { type PlacementDraft, placementOf } from "./placement";

interface Props {
  options: SessionOptions;
  draft: PlacementDraft;
  onChange(change: PlacementDraft): void;
}

/** The fields for where a session runs: its runtime, its sandbox settings and its worker's labels. */
export function PlacementFields({ options, draft, onChange }: Props) {
  const { runtime } = placementOf(draft, options);
  const sandbox = options.isSandbox(runtime);
  const hasChoice = options.runtimes.some((name) => name !== "tmux");
  if (!hasChoice && options.labels.size === 0) return null;
  return (
    <div className="field-pair settings-fields">
      {hasChoice && (
        <label>
          Runtime
          <select
            className="input"
            value={runtime ?? "tmux"}
            onChange={({ target }) => onChange({ runtime: target.value })}
          >
            {options.runtimes.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      {sandbox && (
        <>
          <label>
            Image
            <input
              className="input"
              spellCheck={false}
              maxLength={500}
              placeholder="As configured"
              value={draft.image ?? ""}
              onChange={({ target }) => onChange({ image: target.value })}
            />
          </label>
          <label>
            Network
            <select
              className="input"
              value={draft.offline ? "off" : ""}
              onChange={({ target }) => onChange({ offline: target.value === "off" })}
            >
              <option value="">As configured</option>
              <option value="off">Off</option>
            </select>
          </label>
        </>
      )}
      {[...options.labels].map(([key, values]) => (
        <label key={key}>
          <span className="clip">Worker's {key}</span>
          <select
            className="input"
            value={draft.labels?.[key] ?? ""}
            onChange={({ target }) => onChange({ labels: { ...draft.labels, [key]: target.value } })}
          >
            <option value="">Any</option>
            {[...values].map((value) => (
              <option key={value}>{value}</option>
            ))}
          </select>
        </label>
      ))}
    </div>
  );
}
