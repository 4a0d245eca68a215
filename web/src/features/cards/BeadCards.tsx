import type { Session, WorkStatus } from "../../api/types";
import { isLive } from "../../state/derived/session";
import { Age } from "../../ui/Age";
import { Card } from "./Card";

interface Props {
  session: Session;
  /** What the session has done to beads (issues in the Beads tracker), such as claiming one, oldest first. */
  beadActions: WorkStatus["beads"];
}

const actions = {
  claimed: "Claimed",
  released: "Released",
  closed: "Closed",
  commented: "Commented",
  created: "Created",
};
const beadStatusAfter: Partial<Record<keyof typeof actions, string>> = {
  claimed: "in progress",
  released: "released",
  closed: "closed",
};

export function AssignmentCard({ session, beadActions }: Props) {
  const { assignment, bead } = session;
  const last = beadActions.findLast(({ id, action }) => id === bead && beadStatusAfter[action]);
  const unclaimed = isLive(session) ? `Claiming ${bead}…` : `${bead} was not claimed`;
  return (
    <Card title="Assignment" empty={bead ? unclaimed : "No bead assigned"}>
      {assignment && (
        <>
          <p className="row">
            <code className="clip accent">{assignment.id}</code>
            <span className="tag">P{assignment.priority}</span>
            {last && <span className="tag">{beadStatusAfter[last.action]}</span>}
          </p>
          <p>{assignment.title}</p>
        </>
      )}
    </Card>
  );
}

export function BeadsCard({ session, beadActions }: Props) {
  return (
    <Card title="Beads picked up" empty="None yet">
      {beadActions.length > 0 &&
        beadActions.map(({ id, title, action, time }) => (
          <p key={`${id} ${action} ${time}`} className="row">
            <code className="card-bead clip accent">{id}</code>
            <span className="grow clip" title={title}>
              {id === session.bead || !title ? actions[action] : `${actions[action]}: ${title}`}
            </span>
            <Age since={time} />
          </p>
        ))}
    </Card>
  );
}
