import "./cards.css";
import type { ReactNode } from "react";
import type { Session } from "../../api/types";
import { Age } from "../../ui/Age";
import { AssignmentCard, BeadsCard } from "./BeadCards";
import { Card } from "./Card";
import { GitStatusCard } from "./GitStatusCard";
import { useRecentEvents } from "./useRecentEvents";
import { useWorkStatus } from "./useWorkStatus";
import { WorktreeCard } from "./WorktreeCard";

interface Props {
  session: Session;
  /** The session's open escalations, rendered by the escalations feature. */
  escalationList: ReactNode;
}

/** The details pane: a column of cards about one session. */
export function Cards({ session, escalationList }: Props) {
  const { data: status, error } = useWorkStatus(session);
  const open = session.waiting;
  const escalations = <EscalationsCard session={session} escalationList={escalationList} />;
  return (
    <aside className="cards" aria-label="Details">
      {open.length > 0 && escalations}
      <AssignmentCard session={session} beadActions={status?.beads ?? []} />
      <WorktreeCard session={session} status={status} />
      <GitStatusCard session={session} status={status} error={error} />
      <BeadsCard session={session} beadActions={status?.beads ?? []} />
      {open.length === 0 && escalations}
      <RecentCard sessionId={session.id} />
    </aside>
  );
}

export function EscalationsCard({ session: { waiting, approvals }, escalationList }: Props) {
  const empty = approvals === "auto" ? "None open. Everything is approved automatically." : "None open";
  return (
    <Card title="Escalations" count={waiting.length} needsYou={waiting.length > 0} empty={empty}>
      {waiting.length > 0 && escalationList}
    </Card>
  );
}

function RecentCard({ sessionId }: { sessionId: string }) {
  return (
    <Card title="Recent events">
      {useRecentEvents(sessionId).map(({ key, text, failed, events }) => (
        <p key={key} className="card-event row">
          <span className={failed ? "grow clip bad" : "grow clip"} title={text}>
            {text}
          </span>
          <Age since={events[0].time} />
        </p>
      ))}
    </Card>
  );
}
