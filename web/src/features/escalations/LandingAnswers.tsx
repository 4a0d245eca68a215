import type { Escalation, Session } from "../../api/types";
import { openLanding } from "../../state/page/intents";
import { canLand } from "../../state/sessions/actions";
import { Button } from "../../ui/Button";
import type { Answerer } from "./useAnswer";

/**
 * The answers to a failed landing. Approving this escalation sends the feedback to the agent, so the Dismiss button
 * answers with "deny".
 */
export function LandingAnswers({
  escalation,
  session,
  ready,
  answer,
}: Answerer & { escalation: Escalation; session: Session }) {
  const { feedback } = escalation;
  return (
    <div className="escalation-answers">
      {feedback && (
        <Button
          variant="needed"
          aria-keyshortcuts="a"
          aria-disabled={!ready}
          onClick={() => answer({ decision: "approve" })}
        >
          Send back to the agent
        </Button>
      )}
      {canLand(session) && (
        <Button variant={feedback ? undefined : "needed"} onClick={() => openLanding(session.id)}>
          Land again…
        </Button>
      )}
      <Button variant="quiet" aria-keyshortcuts="d" aria-disabled={!ready} onClick={() => answer({ decision: "deny" })}>
        Dismiss
      </Button>
    </div>
  );
}
