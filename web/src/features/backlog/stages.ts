import type { Bead } from "../../api/types";

/** The stages in display order. Beads in progress come first, so that thousands of ready ones do not bury them. */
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
