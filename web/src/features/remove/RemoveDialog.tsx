import "./remove.css";
import { useEffect } from "react";
import type { Removal, Session } from "../../api/types";
import { closeOverlay } from "../../state/page/intents";
import { Button } from "../../ui/Button";
import { Dialog, DialogFoot } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { type Outcome, useRemoval } from "./useRemoval";

const keptPlaces: [keyof Removal, string][] = [
  ["kept_branch", "Its commits stay on the branch"],
  ["trash_ref", "Its unsaved work is in the git ref"],
  ["kept_refs", "Work that only its checkpoints hold is in"],
  ["kept_dir", "Work that is not in git stays, until you delete it, in"],
  ["kept_paths", "That folder has"],
  ["ignored_dir", "Its ignored files are kept for 14 days in"],
];

/** Replacements for the core's hints that mention a command-line flag, by problem code. */
const hints: Record<string, string> = {
  unsaved_work: "",
  job_running: "Wait for it to end, then remove the session again.",
};

/** The dialog that removes sessions, and reports where their work was kept. */
export function RemoveDialog({ sessions }: { sessions: Session[] }) {
  const { outcomes, busy, cancelled, unsaved, left, remove, cancel } = useRemoval(sessions);
  const removed = outcomes.filter(({ removal }) => removal).length;
  const done = removed === outcomes.length;
  const stopped = cancelled && !busy;
  const nothingToReport =
    done && !cancelled && outcomes.every(({ removal }) => keptPlaces.every(([place]) => !removal?.[place]));
  useEffect(() => {
    if (nothingToReport) closeOverlay();
  }, [nothingToReport]);

  const what = plural(sessions.length, "session");
  const unfinished = stopped ? `Removed ${removed} of ${what}` : `Remove ${what}?`;
  // Closing the dialog during a removal cancels the remaining removals, but keeps the dialog open to list what was
  // removed. Closing it a second time closes it at once.
  const close = busy && !cancelled ? cancel : closeOverlay;
  return (
    <Dialog title={done ? `Removed ${what}` : unfinished} onClose={close}>
      <div className="dialog-body">
        {!done && (
          <p className="dim">The worktree is deleted, but no work is lost: a branch that is not merged is kept.</p>
        )}
        <ul className="removals" aria-live="polite">
          {outcomes.map((outcome) => (
            <OutcomeItem key={outcome.session.id} {...outcome} stopped={stopped} />
          ))}
        </ul>
        <DialogFoot>
          <Button variant={done ? "primary" : undefined} disabled={busy && cancelled} onClick={close}>
            {done || stopped ? "Done" : "Cancel"}
          </Button>
          {left.length > 0 && (
            <Button variant="danger" disabled={busy} onClick={() => remove(left, { force: false })}>
              Remove
            </Button>
          )}
          {unsaved.length > 0 && (
            <Button variant="danger" disabled={busy} onClick={() => remove(unsaved, { force: true })}>
              Save to the trash and remove
            </Button>
          )}
        </DialogFoot>
      </div>
    </Dialog>
  );
}

function OutcomeItem({ session, removal, problem, stopped }: Outcome & { stopped: boolean }) {
  const hint = problem && (hints[problem.code] ?? problem.hint);
  return (
    <li>
      <p className="row">
        <span className="grow clip">{session.title}</span>
        {removal && <span className="tag">removed</span>}
        {!removal && stopped && <span className="dim">not removed</span>}
      </p>
      {problem && <p className="bad">{problem.detail}</p>}
      {hint && <p className="dim">{hint}</p>}
      {keptPlaces.map(
        ([place, label]) =>
          removal?.[place] && (
            <p key={place} className="dim">
              {label} <code>{[removal[place]].flat().join(" ")}</code>
            </p>
          ),
      )}
    </li>
  );
}
