import type { LogEvent, Session } from "../api/types";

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
    case "land.succeeded":
      return landing && { landed: true, landing: { ...landing, state: "landed", commit: payload.commit, failures: 0 } };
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

/** Makes a title of a text, as the core does. */
function headline(text: string): string {
  const [first = ""] = text.trim().split("\n");
  const title = [...first.replace(/\s+/g, " ").trim()];
  return title.length <= titleWidth
    ? title.join("")
    : `${title
        .slice(0, titleWidth - 1)
        .join("")
        .trim()}…`;
}
