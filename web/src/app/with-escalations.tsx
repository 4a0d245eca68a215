// The parts of the page in which escalations are answered. Features don't import each other, so they meet here.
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

/** A phone has no room for the cards beside a tab, and approving must still take one tap. */
export function Escalations({ session }: Props) {
  return (
    <div className="phone-escalations">
      <EscalationsCard session={session} escalationList={<SessionEscalations session={session} />} />
    </div>
  );
}
