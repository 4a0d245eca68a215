import "./remove.css";
import { useEffect } from "react";
import type { Removal, Session } from "../../api/types";
import { closeOverlay } from "../../state/intents";
import { Button } from "../../ui/Button";
import { Dialog, DialogFoot } from "../../ui/Dialog";
import { plural } from "../../ui/figures";
import { type Outcome, useRemoval } from "./useRemoval";

const keptPlaces: [keyof Removal, string][] = [
  ["kept_branch", "Its commits stay on the branch"],
  ["trash_ref", "Its unsaved work is in the git ref"],
  ["kept_refs", "Work that only its checkpoints hold is in"],
  ["trash_dir", "Its ignored files wait 14 days in"],
];

export function RemoveDialog({ sessions }: { sessions: Session[] }) {
  const { outcomes, busy, unsaved, left, remove } = useRemoval(sessions);
  const done = outcomes.every(({ removal }) => removal);
  const nothingToTell = done && outcomes.every(({ removal }) => keptPlaces.every(([place]) => !removal?.[place]));
  useEffect(() => {
    if (nothingToTell) closeOverlay();
  }, [nothingToTell]);

  const what = plural(sessions.length, "session");
  return (
    <Dialog title={done ? `Removed ${what}` : `Remove ${what}?`} onClose={closeOverlay}>
      <div className="dialog-body">
        {!done && (
          <p className="dim">The worktree goes, and no work goes with it: a branch that is not merged stays.</p>
        )}
        <ul className="removals" aria-live="polite">
          {outcomes.map((outcome) => (
            <Report key={outcome.session.id} {...outcome} />
          ))}
        </ul>
        <DialogFoot>
          <Button look={done ? "primary" : undefined} onClick={closeOverlay}>
            {done ? "Done" : "Cancel"}
          </Button>
          {left.length > 0 && (
            <Button look="danger" disabled={busy} onClick={() => remove(left, false)}>
              Remove
            </Button>
          )}
          {unsaved.length > 0 && (
            <Button look="danger" disabled={busy} onClick={() => remove(unsaved, true)}>
              Save to the trash and remove
            </Button>
          )}
        </DialogFoot>
      </div>
    </Dialog>
  );
}

function Report({ session, removal, problem }: Outcome) {
  return (
    <li>
      <p className="row">
        <span className="grow clip">{session.title}</span>
        {removal && <span className="tag">removed</span>}
      </p>
      {problem && <p className="bad">{problem.detail}</p>}
      {problem?.hint && problem.code !== "unsaved_work" && <p className="dim">{problem.hint}</p>}
      {keptPlaces.map(
        ([place, words]) =>
          removal?.[place] && (
            <p key={place} className="dim">
              {words} <code>{[removal[place]].flat().join(" ")}</code>
            </p>
          ),
      )}
    </li>
  );
}
