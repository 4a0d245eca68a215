import type { Session } from "../../api/types";
import { isRunning } from "../../state/derived/session";
import { reportOutcome } from "../../state/page/alerts";
import { updateSettings } from "../../state/sessions/actions";
import { useModels } from "./useModels";

/** Shows the model in use, which changes only once the agent has taken another. */
export function ModelSelect({ session }: { session: Session }) {
  const { id, model = "" } = session;
  const listed = useModels(id);
  return (
    <select
      className="composer-model dim"
      aria-label="Model"
      value={model}
      disabled={!isRunning(session) || listed.length === 0}
      onChange={({ target }) =>
        reportOutcome("Could not change the model", updateSettings(id, { model: target.value }))
      }
    >
      {[...new Set([...listed, model])].map((name) => (
        <option key={name} value={name} disabled={!name}>
          {name || "The agent's own model"}
        </option>
      ))}
    </select>
  );
}
