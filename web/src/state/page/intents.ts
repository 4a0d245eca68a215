// What one part of the page asks of another. Features meet here, and never import each other.
import { create } from "zustand";
import type { Session } from "../../api/types";
import { hasChat } from "../derived/session";
import { sessionLink } from "../routing/links";
import { navigateTo, parseRoute } from "../routing/route";

export type Overlay =
  | { name: "palette" | "keys" }
  | { name: "new-session"; from?: { repo: string; bead: string }; race?: boolean }
  | { name: "settings"; sessionId: string }
  | { name: "land"; sessionId: string; tree?: string; race?: string }
  | { name: "rewind" | "fork"; sessionId: string; checkpoint?: string }
  | { name: "remove"; sessions: Session[] };

interface Intents {
  overlay?: Overlay;
  /** The session whose terminal or composer takes the keyboard as soon as it is on show. */
  focusSessionId?: string;
  /** The tab that was asked for, so that one which is on its way out does not take the keyboard. */
  focusTab?: string;
  /** Set if nobody chose the session just now: the page was loaded at its address. */
  fromPageLoad?: boolean;
  /** The session has ended, and takes the keyboard all the same because it is being resumed. */
  resuming?: boolean;
  /** The file that the diff scrolls to as soon as it is on show. */
  reveal?: { sessionId: string; path: string };
}

export const useIntents = create<Intents>(() => ({}));

export const openOverlay = (overlay: Overlay) => useIntents.setState({ overlay });
export const closeOverlay = () => useIntents.setState({ overlay: undefined });

/** Opens the Land dialog. Given the tree of a diff that was reviewed, only that work can land. */
export const openLanding = (sessionId: string, tree?: string) => openOverlay({ name: "land", sessionId, tree });

/** Gives the keyboard to a session's terminal or composer. A touch screen would raise its own, so it waits for a tap. */
export function requestFocus(id: string, how: Pick<Intents, "focusTab" | "fromPageLoad" | "resuming"> = {}) {
  const focusSessionId = matchMedia("(pointer: coarse)").matches ? undefined : id;
  useIntents.setState({
    focusSessionId,
    focusTab: how.focusTab,
    fromPageLoad: how.fromPageLoad,
    resuming: how.resuming,
  });
}

/** Opens a session to work in it. */
export function enterSession(id: string, tab?: string) {
  navigateTo(sessionLink(id, tab));
  requestFocus(id, { focusTab: tab });
}

/** Whoever opens a session's address, or reloads it, goes on typing there. Those keys must not be shortcuts. */
export function focusAfterPageLoad() {
  const { sessionId } = parseRoute(location.pathname, location.search);
  if (sessionId) requestFocus(sessionId, { fromPageLoad: true });
}

export function openComposer(session: Session) {
  enterSession(session.id, hasChat(session) ? "chat" : "messages");
}

export function revealFile(sessionId: string, path: string) {
  navigateTo(sessionLink(sessionId, "diff"));
  scrollToFile(sessionId, path);
}

export const scrollToFile = (sessionId: string, path: string) => useIntents.setState({ reveal: { sessionId, path } });
