import type { Session } from "../../api/types";
import { useEscalations } from "../../state/sessions/escalations";
import { EscalationItem } from "./EscalationItem";

/** Shows one session's open escalations, oldest first. */
export function SessionEscalations({ session }: { session: Session }) {
  const open = useEscalations().filter(({ session_id }) => session_id === session.id);
  // The chat is laid out from the bottom, so a new escalation also moves the earlier ones.
  const layoutKey = open.map(({ id }) => id).join();
  return open.map((escalation) => (
    <EscalationItem key={escalation.id} escalation={escalation} session={session} layoutKey={layoutKey} />
  ));
}
