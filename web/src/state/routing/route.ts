// Where the operator is. All of it is in the address, so back and forward work.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";
import { type Mode, usePreferences } from "../preferences/store";
import { modeLink, rememberTab, sessionLink, withParams } from "./links";

export interface Route {
  view: Mode | Page | "terminal";
  sessionId?: string;
  tab?: string;
  /** A moment of the session's past: a time, or an event's seq. */
  at?: string;
}

const pages = ["inbox", "backlog", "races", "workers"] as const;
export type Page = (typeof pages)[number];
let lastSession: string | undefined;

export const useRoute = () => parseRoute(usePathname(), useSearch());

export function parseRoute(path: string, search: string): Route {
  const standalone = path.match(/^\/sessions\/([^/]+)\/term\/?$/)?.[1];
  const query = new URLSearchParams(search);
  if (standalone) return { view: "terminal", sessionId: standalone };

  const sessionId = query.get("session");
  if (sessionId)
    return { view: "workspace", sessionId, tab: query.get("tab") ?? undefined, at: query.get("at") || undefined };
  const view = query.get("view");
  return { view: view === "table" ? view : (pages.find((page) => page === view) ?? "workspace") };
}

/** Keeps what the next visit and the next switch return to. */
export function rememberRoute({ view, sessionId, tab }: Route) {
  if (view !== "workspace" && view !== "table") return;
  if (usePreferences.getState().mode !== view) usePreferences.setState({ mode: view });
  if (!sessionId) return;
  lastSession = sessionId;
  rememberTab(sessionId, tab);
}

export const lastSessionId = () => lastSession;
export const useParam = (name: "repo" | "race" | "from" | "to") =>
  new URLSearchParams(useSearch()).get(name) || undefined;

/** Shows a session's tab, at the moment that is on show if that is its own. */
export function showTab(id: string, tab: string) {
  navigateTo(new URLSearchParams(location.search).get("session") === id ? withParams({ tab }) : sessionLink(id, tab));
}

/** Reads the moment that an address names, if it is an event's seq or an RFC 3339 time. */
export function parseMoment(at: string): { seq: number } | { time: number } | undefined {
  if (/^\d+$/.test(at)) return { seq: Number(at) };
  // A plus sign in an address reads as a space.
  const time = /^\d{4}-\d\d-\d\d/.test(at)
    ? Date.parse(at.replace(/(:\d\d(?:\.\d+)?) (\d\d:\d\d)$/, "$1+$2"))
    : Number.NaN;
  return Number.isNaN(time) ? undefined : { time };
}

export function navigateTo(link: string, options?: { replace: boolean }) {
  if (link !== location.pathname + location.search) navigate(link, options);
}

/** Reads the address that the tab was opened with, and spells out the remembered mode. */
export function normalizeInitialUrl() {
  const query = new URLSearchParams(location.search);
  const repo = query.get("repo");
  if (repo) sessionStorage.setItem("andon.repo", repo);
  const named = location.pathname.match(/^\/sessions\/([^/]+)\/?$/)?.[1];
  if (named) navigateTo(sessionLink(named), { replace: true });
  else if (/^\/(sessions\/?)?$/.test(location.pathname) && !query.has("session") && !query.has("view")) {
    navigateTo(modeLink(usePreferences.getState().mode), { replace: true });
  }
}

/** The repo that andon was run in to open this tab. */
export const linkedRepo = () => sessionStorage.getItem("andon.repo") ?? undefined;
