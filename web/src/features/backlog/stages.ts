import type { Bead } from "../../api/types";

/** The few that are under way come first, where thousands of ready ones can't bury them. */
const stages: [Bead["stage"], string][] = [
  ["review", "In review"],
  ["unmerged", "Closed, not merged"],
  ["running", "Running"],
  ["ready", "Ready"],
  ["blocked", "Blocked"],
  ["other", "Other"],
];

export type Group = ReturnType<typeof groupsOf>[number];

export function groupsOf(beads: Bead[]) {
  return stages.map(([stage, label]) => ({ stage, label, beads: beads.filter((bead) => bead.stage === stage) }));
}
