// Passes the escalations feature into the other features that show escalations, because features may not import each
// other. An escalation is something that waits for a person: an approval, a question or an alert.
import { lazy } from "react";
import type { Session } from "../api/types";
import { Cards, EscalationsCard } from "../features/cards/Cards";
import { SessionEscalations } from "../features/escalations/SessionEscalations";

const ChatPane = lazy(() => import("../features/chat/ChatPane"));
const RacesPage = lazy(() => import("../features/race/Races"));

type Props = { session: Session };

export function Chat({ session }: Props) {
  return <ChatPane session={session} escalationList={<SessionEscalations session={session} />} />;
}

export function Details({ session }: Props) {
  return <Cards session={session} escalationList={<SessionEscalations session={session} />} />;
}

export function Races() {
  return <RacesPage renderEscalations={(session) => <SessionEscalations session={session} />} />;
}

/**
 * Shows open escalations above the tab on a phone, which has no room for the cards, so that
 * approving takes one tap.
 */
export function Escalations({ session }: Props) {
  return (
    <div className="phone-escalations">
      <EscalationsCard session={session} escalationList={<SessionEscalations session={session} />} />
    </div>
  );
}
