import type { Session } from "../../api/types";
import { useEscalations } from "../../state/sessions/escalations";
import { Request } from "./EscalationItem";

/** One session's open escalations, oldest first. */
export function Requests({ session }: { session: Session }) {
  const open = useEscalations().filter(({ session_id }) => session_id === session.id);
  // In a chat they are laid out from the bottom, so a later one moves the earlier ones too.
  const place = open.map(({ id }) => id).join();
  return open.map((escalation) => (
    <Request key={escalation.id} escalation={escalation} session={session} place={place} />
  ));
}
