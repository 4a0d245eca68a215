import type { Session } from "../../api/types";
import { useEscalations } from "../../state/sessions/escalations";
import { EscalationItem } from "./EscalationItem";

/** One session's open escalations, oldest first. */
export function SessionEscalations({ session }: { session: Session }) {
  const open = useEscalations().filter(({ session_id }) => session_id === session.id);
  // In a chat they are laid out from the bottom, so a later one moves the earlier ones too.
  const layoutKey = open.map(({ id }) => id).join();
  return open.map((escalation) => (
    <EscalationItem key={escalation.id} escalation={escalation} session={session} layoutKey={layoutKey} />
  ));
}
