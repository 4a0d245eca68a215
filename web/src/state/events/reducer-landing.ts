import type { LogEvent, Session } from "../../api/types";

/** What the events of beads, forecasts and landings change in a session. */
export function changeByLanding({ type, payload }: LogEvent, session: Session): Partial<Session> | undefined {
  const { landing } = session;
  switch (type) {
    case "bead.assigned": {
      const { id, title, priority, repo } = payload;
      // Until then, a session that was given no title goes by its bead's id.
      const untitled = session.title === (session.assignment ? headline(session.assignment.title) : session.bead);
      return {
        assignment: { id, title, priority },
        bead: id,
        repo: repo || session.repo,
        title: (untitled && headline(title)) || session.title,
      };
    }
    case "conflicts.changed":
      return { conflicts: payload.conflicts ?? [] };
    case "land.requested":
      return {
        landing: { id: payload.id, state: "queued", into: payload.into ?? "", failures: landing?.failures ?? 0 },
      };
    case "land.started":
      return landing && { landing: { ...landing, state: "checking" } };
    case "land.succeeded": {
      const base = session.worktree?.base;
      return (
        landing && {
          landed: true,
          landed_on_base: session.landed_on_base || !base || base === payload.into || undefined,
          landing: { ...landing, state: "landed", commit: payload.commit, failures: 0 },
        }
      );
    }
    case "land.proposed":
      return landing && { landing: { ...landing, state: "proposed", url: payload.url, failures: 0 } };
    case "land.failed":
      return (
        landing && { landing: { ...landing, state: "failed", reason: payload.reason, failures: landing.failures + 1 } }
      );
    default:
      return undefined;
  }
}

const titleWidth = 60;

/** Makes a title of a text, as the core does. Its spaces are Unicode's, which are not quite JavaScript's. */
function headline(text: string): string {
  const first = text.match(/\P{White_Space}[^\n]*/u)?.[0] ?? "";
  const title = [...(first.match(/\P{White_Space}+/gu) ?? []).join(" ")];
  if (title.length <= titleWidth) return title.join("");
  const start = title.slice(0, titleWidth - 1).join("");
  return `${start.replace(/ $/, "")}…`;
}
