import type { Session } from "../../api/types";
import { momentOf } from "../../state/derived/moment";
import { useTimeline } from "../../state/queries/useTimeline";
import { openMoment } from "../../state/routing/shown-moment";
import { useSession } from "../../state/sessions/store";
import { Button } from "../../ui/Button";

/**
 * Tells the user that a fork's agent knows the conversation of the session that it was forked from. That conversation
 * is not in the fork's own events.
 */
export function ForkNote({ fork }: { fork: NonNullable<Session["fork"]> }) {
  const origin = useSession(fork.session_id);
  const checkpoint = useTimeline(fork.session_id).checkpoints.find(({ id }) => id === fork.checkpoint);
  return (
    <div className="notice dim">
      <p className="grow">It has the conversation of {origin ? `“${origin.title}”` : "its origin"} up to the fork.</p>
      {origin && checkpoint && (
        <Button small onClick={() => openMoment(origin.id, momentOf(checkpoint), "chat")}>
          Read it
        </Button>
      )}
    </div>
  );
}
