// The warnings in the Land dialog.
import type { Session } from "../../api/types";
import { useComments } from "../../state/queries/useComments";
import { useSession } from "../../state/sessions/store";
import { plural, printable } from "../../ui/format";
import { Failure } from "../../ui/states";
import type { Preview } from "./usePreview";

const pathsShown = 5;

function listPaths(paths: string[]) {
  const more = paths.length - pathsShown;
  const shown = paths.slice(0, pathsShown).map(printable).join(", ");
  return more > 0 ? `${shown} and ${plural(more, "more file")}` : shown;
}

/** Shows why the work cannot land. The diff summary already covers the case where there is nothing to land. */
export function LandingBlocker({ preview: { refusal, conflicts, into } }: { preview: Preview }) {
  if (refusal?.reason === "conflict" && conflicts.length > 0) {
    const hint = "Landing it will fail, and leave an alert from which you can send the conflict to the agent.";
    return <Failure title={`It conflicts with ${into}`} problem={{ detail: listPaths(conflicts), hint }} />;
  }
  if (refusal && refusal.reason !== "empty") {
    return (
      <Failure title="It can't land yet" problem={{ detail: refusal.output, hint: listPaths(refusal.paths ?? []) }} />
    );
  }
  if (conflicts.length > 0) return <p className="dim">The pull request will conflict in {listPaths(conflicts)}.</p>;
  return null;
}

export function UnsentComments({ id }: { id: string }) {
  const { data } = useComments(id);
  const unsent = data?.comments.filter((comment) => !comment.message_id).length;
  if (!unsent) return null;
  return <p role="status">You have {plural(unsent, "comment")} on this work that the agent has not been sent.</p>;
}

/** Lists the other sessions that will conflict once this one has landed. */
export function ForecastConflicts({ session }: { session: Session }) {
  return session.conflicts.map(
    ({ session_id, paths }) => session_id && <ForecastConflict key={session_id} id={session_id} paths={paths} />,
  );
}

function ForecastConflict({ id, paths }: { id: string; paths: string[] }) {
  const title = useSession(id)?.title;
  return (
    <p role="status">
      Once this has landed, {title ? `“${title}”` : "another session"} will conflict with it
      {paths.length > 0 && ` in ${listPaths(paths)}`}.
    </p>
  );
}

interface SecretsProps {
  secrets: string[];
  allowed: string[];
  onChange: (allowed: string[]) => void;
}

export function SecretsConsent({ secrets, allowed, onChange }: SecretsProps) {
  if (secrets.length === 0) return null;
  return (
    <fieldset className="field-checks">
      <legend className="bad">New files that look like secrets</legend>
      {secrets.map((path) => (
        <label key={path} className="row">
          <input
            type="checkbox"
            checked={allowed.includes(path)}
            onChange={({ target }) =>
              onChange(target.checked ? [...allowed, path] : allowed.filter((other) => other !== path))
            }
          />
          <span>
            Land <code>{printable(path)}</code> anyway
          </span>
        </label>
      ))}
    </fieldset>
  );
}
