import "../../ui/fields.css";
import "./timeline.css";
import { Check, Minus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { problemOf } from "../../api/problem";
import type { Session } from "../../api/types";
import { type Checkpoint, describeCheckpoint } from "../../state/derived/checkpoints";
import { hasCapability, isPlainCommand } from "../../state/derived/session";
import { closeOverlay } from "../../state/page/intents";
import { useTimeline } from "../../state/queries/useTimeline";
import { returnToLive } from "../../state/routing/shown-moment";
import { interrupt } from "../../state/sessions/actions";
import { Button } from "../../ui/Button";
import { DialogFoot } from "../../ui/Dialog";
import { DiffSummary } from "../../ui/DiffSummary";
import { formatTime, printable } from "../../ui/format";
import { Failure, Loading } from "../../ui/states";
import { useRewind, useRewindPreview } from "./useRewind";

/** The form that restores a session's files to a checkpoint, which is a saved copy of the files at one moment. */
export function RewindForm({ session, initialCheckpoint }: { session: Session; initialCheckpoint?: string }) {
  const { checkpoints, error } = useTimeline(session.id);
  if (checkpoints.length > 0)
    return <Form session={session} checkpoints={checkpoints} initialCheckpoint={initialCheckpoint} />;
  return error ? <Failure title="Could not read its checkpoints" problem={problemOf(error)} /> : <Loading />;
}

function Form({
  session,
  checkpoints,
  initialCheckpoint,
}: {
  session: Session;
  checkpoints: Checkpoint[];
  initialCheckpoint?: string;
}) {
  const { id } = session;
  const find = (id?: string) => checkpoints.find((checkpoint) => checkpoint.id === id);
  // The default is the checkpoint before the current one.
  const [from, choose] = useState(initialCheckpoint ?? find(session.checkpoint)?.previous ?? session.checkpoint ?? "");
  const preview = useRewindPreview(id, from);
  const rewind = useRewind(id);
  const problem = rewind.error && problemOf(rewind.error);
  const done = () => {
    closeOverlay();
    returnToLive();
  };
  return (
    <form
      className="dialog-body fields"
      onSubmit={(event) => {
        event.preventDefault();
        rewind.mutate(from, { onSuccess: done });
      }}
    >
      <label>
        Back to
        {/* biome-ignore lint/a11y/noAutofocus: it is the first field of a dialog */}
        <select autoFocus className="input" value={from} onChange={({ target }) => choose(target.value)}>
          {checkpoints.toReversed().map((checkpoint) => (
            <option key={checkpoint.id} value={checkpoint.id}>
              {`${describeCheckpoint(checkpoint)} · ${formatTime(checkpoint.time)}`}
            </option>
          ))}
        </select>
      </label>
      {preview.error ? (
        <Failure title="Could not read what has changed since" problem={problemOf(preview.error)} />
      ) : (
        <DiffSummary
          label="What is taken back"
          diff={preview.data}
          suffix="changed since then"
          emptyText="No file has changed since then."
        />
      )}
      <Effects session={session} checkpoint={find(from)} />
      <DialogFoot
        failure={
          problem && (
            <Failure title="It was not rewound" problem={problem}>
              {problem.code === "turn_under_way" && <Button onClick={() => interrupt.run([session])}>Interrupt</Button>}
            </Failure>
          )
        }
      >
        <Button onClick={closeOverlay}>Cancel</Button>
        <Button type="submit" variant="primary" disabled={rewind.isPending}>
          Rewind
        </Button>
      </DialogFoot>
    </form>
  );
}

function Effects({ session, checkpoint }: { session: Session; checkpoint?: Checkpoint }) {
  const keepsConversation = !isPlainCommand(session) && !hasCapability(session, "history");
  return (
    <ul className="rewind-effects" aria-label="What a rewind does">
      <Effect happens>The files go back. They are saved first, so you can undo this.</Effect>
      {hasCapability(session, "history") && (
        <Effect happens>The conversation goes back to the last turn that had ended by then.</Effect>
      )}
      {keepsConversation && (
        <Effect>{`The conversation does not go back: ${session.agent} will remember what it did. Fork for a fresh start.`}</Effect>
      )}
      <Effect>Commits, the index, ignored files and whatever was done outside the worktree stay as they are.</Effect>
      {checkpoint?.left_out && (
        <Effect>That checkpoint does not hold {printable(checkpoint.left_out.join(", "))}.</Effect>
      )}
    </ul>
  );
}

function Effect({ happens, children }: { happens?: boolean; children: ReactNode }) {
  return (
    <li>
      {happens ? <Check size={14} className="good" /> : <Minus size={14} className="dim" />}
      <span>{children}</span>
    </li>
  );
}
