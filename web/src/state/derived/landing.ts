// Describes the state of a session's landing, which is the merge of its work into a branch.

import type { Session } from "../../api/types";

export const isLanding = ({ landing }: Session) => landing?.state === "queued" || landing?.state === "checking";

/**
 * Returns the label for a landing that is in progress, or is the last thing that happened. A failed landing has no
 * label, because it opens an alert.
 */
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
