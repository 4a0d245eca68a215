// How far a session's work is from its base.

import type { Session } from "../../api/types";
import { mayAct } from "../connection/access";

export const isLanding = ({ landing }: Session) => landing?.state === "queued" || landing?.state === "checking";

export function canLand(session: Session): boolean {
  return (
    mayAct() &&
    Boolean(session.worktree) &&
    session.status !== "queued" &&
    session.status !== "starting" &&
    !isLanding(session)
  );
}

/** Words for a landing that is under way, or that is the last thing to have happened. A failure has its alert. */
export function landingWords({ landing, status, changes }: Session): string | undefined {
  const resting = status === "idle" || status === "ended";
  switch (landing?.state) {
    case "queued":
      return "Queued to land";
    case "checking":
      return "Checking the merge";
    case "landed":
      return resting && changes.files === 0 ? `Landed on ${landing.into}` : undefined;
    case "proposed":
      return resting ? "Pull request opened" : undefined;
    default:
      return undefined;
  }
}

/** The address is whatever gh printed, so it is a link only if it leads to a web page. */
export function pullRequestLink({ landing }: Session): string | undefined {
  return landing?.url?.match(/^https?:\/\/\S+$/i)?.[0];
}
