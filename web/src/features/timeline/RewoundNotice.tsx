import { Undo2, X } from "lucide-react";
import { create } from "zustand";
import type { LogEvent, Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { checkpointsOf } from "../../state/derived/checkpoints";
import { reportOutcome } from "../../state/page/alerts";
import { Button, IconButton } from "../../ui/Button";
import { printable } from "../../ui/format";
import { useRewind } from "./useRewind";

/** The sequence number of the last rewind whose notice was dismissed, by session id. */
const useDismissed = create<Record<string, number>>(() => ({}));

/** Reports the last rewind and offers to undo it, until the next turn or checkpoint. */
export function RewoundNotice({ session: { id, rewinding }, events }: { session: Session; events: LogEvent[] }) {
  const { mutateAsync, isPending } = useRewind(id);
  const dismissed = useDismissed((all) => all[id]);
  const last = events.findLast(
    ({ type, payload }) =>
      type === "rewind.finished" ||
      type === "turn.started" ||
      (type === "checkpoint.created" && payload.reason !== "rewind"),
  );
  if (last?.type !== "rewind.finished" || last.seq === dismissed) return null;

  const { checkpoint, undo, conversation, kept, notice } = last.payload;
  const before = events.filter((event) => event.type === "rewind.finished").at(-2)?.payload;
  const undid = before?.undo === checkpoint && before.undo !== before.checkpoint;
  const number = checkpointsOf(events).find((known) => known.id === checkpoint)?.number;
  const goBack = () => reportOutcome("Could not undo the rewind", mutateAsync(undo));
  return (
    <div className="notice rewound" role="status">
      <Undo2 size={14} className="accent" />
      <p className="grow">
        <strong>{`The files${conversation ? " and the conversation" : ""} are back at checkpoint ${number}.`}</strong>{" "}
        <span className="dim">
          {notice}{" "}
          {kept.length > 0 && `Left as they were, since no checkpoint holds them: ${printable(kept.join(", "))}`}
        </span>
      </p>
      {canWrite() && undo !== checkpoint && (
        <Button small disabled={isPending || rewinding} onClick={goBack}>
          {undid ? "Rewind again" : "Undo"}
        </Button>
      )}
      <IconButton small icon={X} label="Dismiss" onClick={() => useDismissed.setState({ [id]: last.seq })} />
    </div>
  );
}
