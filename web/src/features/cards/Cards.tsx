import "./cards.css";
import type { ReactNode } from "react";
import type { Session, WorkStatus } from "../../api/types";
import { Age } from "../../ui/figures";
import { Card } from "./Card";
import { GitStatusCard } from "./GitStatusCard";
import { useRecentEvents, useWorkStatus } from "./useCards";
import { WorktreeCard } from "./WorktreeCard";

interface Props {
  session: Session;
  /** Its open escalations, ready to be answered. */
  requests: ReactNode;
}

export function Cards({ session, requests }: Props) {
  const { data: status, error } = useWorkStatus(session);
  const open = session.waiting;
  const escalations = <EscalationsCard session={session} requests={requests} />;
  return (
    <aside className="cards" aria-label="Details">
      {open.length > 0 && escalations}
      <AssignmentCard assignment={status?.assignment} />
      <WorktreeCard session={session} status={status} />
      <GitStatusCard session={session} status={status} error={error} />
      <BeadsCard beads={status?.beads ?? []} />
      {open.length === 0 && escalations}
      <RecentCard sessionId={session.id} />
    </aside>
  );
}

export function EscalationsCard({ session: { waiting, approvals }, requests }: Props) {
  const empty = approvals === "auto" ? "None open. Everything is approved automatically." : "None open";
  return (
    <Card title="Escalations" count={waiting.length} needsYou={waiting.length > 0} empty={empty}>
      {waiting.length > 0 && requests}
    </Card>
  );
}

function AssignmentCard({ assignment }: { assignment?: WorkStatus["assignment"] }) {
  return (
    <Card title="Assignment" empty="No bead assigned">
      {assignment && (
        <>
          <code className="accent">{assignment.id}</code>
          <p>{assignment.title}</p>
        </>
      )}
    </Card>
  );
}

function BeadsCard({ beads }: { beads: WorkStatus["beads"] }) {
  return (
    <Card title="Beads picked up" empty="None yet">
      {beads.length > 0 &&
        beads.map(({ id, title, action, time }) => (
          <p key={`${id} ${action} ${time}`} className="row">
            <code className="accent">{id}</code>
            <span className="grow clip">{`${action}: ${title}`}</span>
            <Age since={time} />
          </p>
        ))}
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
