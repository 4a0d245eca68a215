// Where the operator is. All of it is in the address, so back and forward work.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";
import { type Mode, usePreferences } from "./preferences";

export interface Route {
  view: Mode | "inbox" | "backlog" | "terminal";
  sessionId?: string;
  tab?: string;
}

const lastTab = new Map<string, string>();
let lastSession: string | undefined;

export function useRoute(): Route {
  const standalone = usePathname().match(/^\/sessions\/([^/]+)\/term\/?$/)?.[1];
  const query = new URLSearchParams(useSearch());
  if (standalone) return { view: "terminal", sessionId: standalone };

  const sessionId = query.get("session");
  if (sessionId) return { view: "workspace", sessionId, tab: query.get("tab") ?? undefined };
  const view = query.get("view");
  return { view: view === "table" || view === "inbox" || view === "backlog" ? view : "workspace" };
}

/** Keeps what the next visit and the next switch return to. */
export function remember({ view, sessionId, tab }: Route) {
  if (view === "terminal" || view === "inbox" || view === "backlog") return;
  if (usePreferences.getState().mode !== view) usePreferences.setState({ mode: view });
  if (!sessionId) return;
  lastSession = sessionId;
  if (tab) lastTab.set(sessionId, tab);
  else lastTab.delete(sessionId);
}

export const lastSessionId = () => lastSession;
export const modeLink = (mode: Mode) => `/sessions?view=${mode}`;
export const inboxLink = "/sessions?view=inbox";
export const backlogLink = (repo?: string) =>
  `/sessions?view=backlog${repo ? `&${new URLSearchParams({ repo })}` : ""}`;
export const useBacklogRepo = () => new URLSearchParams(useSearch()).get("repo") || undefined;
export const terminalLink = (id: string) => `/sessions/${encodeURIComponent(id)}/term`;

export function sessionLink(id: string, tab = lastTab.get(id)) {
  return `/sessions?${new URLSearchParams(tab ? { session: id, tab } : { session: id })}`;
}

export function go(link: string, options?: { replace: boolean }) {
  if (link !== location.pathname + location.search) navigate(link, options);
}

/** Reads the address that the tab was opened with, and spells out the remembered mode. */
export function enter() {
  const query = new URLSearchParams(location.search);
  const repo = query.get("repo");
  if (repo) sessionStorage.setItem("andon.repo", repo);
  if (/^\/(sessions\/?)?$/.test(location.pathname) && !query.has("session") && !query.has("view")) {
    go(modeLink(usePreferences.getState().mode), { replace: true });
  }
}

/** The repo that andon was run in to open this tab. */
export const linkedRepo = () => sessionStorage.getItem("andon.repo") ?? undefined;
