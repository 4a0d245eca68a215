import type { Race, RaceEntry } from "../../api/types";

export function describeRace({ state, entries, winner }: Race): string {
  const picked = entries.find(({ session_id }) => session_id === winner);
  if (picked?.landed) return `${picked.name} won, and landed`;
  if (picked) return `${picked.name} was picked`;
  if (state === "done")
    return entries.some(({ rank }) => rank !== null) ? "Done: pick one to land" : "Done, with nothing to land";
  const waiting = entries.filter(({ state }) => state === "running" || state === "checking").length;
  return `${entries.length - waiting} of ${entries.length} done`;
}

export const entryStates = {
  running: ["working", "Working"],
  checking: ["waiting", "Being checked"],
  finished: ["idle", "Finished"],
  stalled: ["away", "Stalled"],
  failed: ["failed", "Failed"],
  stopped: ["ended", "Stopped"],
} as const;

export function describeCheck({ state, check_passed, changes }: RaceEntry): { label: string; tone: string } {
  if (check_passed !== null) return check_passed ? { label: "Passed", tone: "good" } : { label: "Failed", tone: "bad" };
  if (state === "finished" && changes.files > 0) return { label: "No check is set", tone: "dim" };
  return { label: state === "checking" ? "Running…" : "Not run", tone: "dim" };
}
