// The route says what the page shows. All of it is in the URL, so the browser's Back and Forward buttons work.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";
import { type Mode, usePreferences } from "../preferences/store";
import { modeLink, rememberTab, sessionLink, withParams } from "./links";

export interface Route {
  view: Mode | Page | "terminal";
  sessionId?: string;
  tab?: string;
  /** A moment of the session's past: a time, or an event's sequence number. */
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

/** Records the mode, session and tab, as the defaults for the next visit and the next switch. */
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

/** Opens a tab of a session. If that session is already shown, it keeps the selected moment. */
export function showTab(id: string, tab: string) {
  navigateTo(new URLSearchParams(location.search).get("session") === id ? withParams({ tab }) : sessionLink(id, tab));
}

/**
 * Parses the URL's `at` parameter, which is an event's seq or an RFC 3339 time. It returns undefined
 * if it is neither.
 */
export function parseMoment(at: string): { seq: number } | { time: number } | undefined {
  if (/^\d+$/.test(at)) return { seq: Number(at) };
  // The plus sign of a time zone is decoded as a space in a URL, so restore it.
  const time = /^\d{4}-\d\d-\d\d/.test(at)
    ? Date.parse(at.replace(/(:\d\d(?:\.\d+)?) (\d\d:\d\d)$/, "$1+$2"))
    : Number.NaN;
  return Number.isNaN(time) ? undefined : { time };
}

/** Changes the URL without loading the page. It does nothing if the URL is the same. */
export function navigateTo(link: string, options?: { replace: boolean }) {
  if (link !== location.pathname + location.search) navigate(link, options);
}

/**
 * Stores the repo in the URL that opened the tab, and expands a short URL to one with a session or
 * the remembered mode.
 */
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

/** Returns the repo in which the andon command that opened this tab was run. */
export const linkedRepo = () => sessionStorage.getItem("andon.repo") ?? undefined;
