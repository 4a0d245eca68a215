import type { Session } from "../../api/types";
import { isRunning } from "../../state/derived/session";
import { reportOutcome } from "../../state/page/alerts";
import { updateSettings } from "../../state/sessions/actions";
import { useModels } from "./useModels";

/** Lets the user change the model. The shown value changes only after the agent has switched. */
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
