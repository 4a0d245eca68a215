import type { Mode } from "../preferences/store";

/** The tab that was last open for each session. A link to the session opens that tab by default. */
const lastTab = new Map<string, string>();

/** Records the tab that is open for a session. Undefined means its default tab. */
export function rememberTab(sessionId: string, tab: string | undefined) {
  if (tab) lastTab.set(sessionId, tab);
  else lastTab.delete(sessionId);
}

export const modeLink = (mode: Mode) => `/sessions?view=${mode}`;
export const inboxLink = "/sessions?view=inbox";
export const backlogLink = (repo?: string) =>
  `/sessions?view=backlog${repo ? `&${new URLSearchParams({ repo })}` : ""}`;
export const raceLink = (race?: string) => `/sessions?view=races${race ? `&${new URLSearchParams({ race })}` : ""}`;
export const workersLink = "/sessions?view=workers";
export const terminalLink = (id: string) => `/sessions/${encodeURIComponent(id)}/term`;

export function sessionLink(id: string, tab = lastTab.get(id)) {
  return `/sessions?${new URLSearchParams(tab ? { session: id, tab } : { session: id })}`;
}

export const momentLink = (id: string, at: string, tab?: string) => `${sessionLink(id, tab)}&at=${at}`;

/** Returns the current URL with some parameters changed. A value of undefined removes the parameter. */
export function withParams(changes: Record<string, string | undefined>) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) query.delete(name);
    else query.set(name, value);
  }
  return `${location.pathname}?${String(query).replaceAll("%3A", ":")}`;
}
