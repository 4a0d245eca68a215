// How far a session's work is from its base.

import type { Session } from "../../api/types";

export const isLanding = ({ landing }: Session) => landing?.state === "queued" || landing?.state === "checking";

/** Words for a landing that is under way, or that is the last thing to have happened. A failure has its alert. */
export function landingLabel({ landing, status, changes }: Session): string | undefined {
  const isInactive = status === "idle" || status === "ended";
  switch (landing?.state) {
    case "queued":
      return "Queued to land";
    case "checking":
      return "Checking the merge";
    case "landed":
      return isInactive && changes.files === 0 ? `Landed on ${landing.into}` : undefined;
    case "proposed":
      return isInactive ? "Pull request opened" : undefined;
    default:
      return undefined;
  }
}
