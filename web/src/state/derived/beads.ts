import type { Bead } from "../../api/types";

/** Returns why a bead cannot start now, or undefined if it can. */
export function whyNotReady({ stage, blocked_by, assignee, status }: Bead): string | undefined {
  switch (stage) {
    case "ready":
      return undefined;
    case "running":
      return "Has a session at work";
    case "review":
      return "Has a session in review";
    case "blocked":
      return `Blocked by ${blocked_by.join(", ")}`;
    case "unmerged":
      return "Closed, not merged";
    case "other":
      return assignee ? `Taken by ${assignee}` : `Not ready: ${status.replaceAll("_", " ")}`;
  }
}
