// Intents are requests from one part of the page to another: to open a dialog, take the focus or scroll to a file.
// Features communicate through this store, because they may not import each other.
import { create } from "zustand";
import type { Session } from "../../api/types";
import { hasChat } from "../derived/session";
import { sessionLink } from "../routing/links";
import { navigateTo, parseRoute } from "../routing/route";

/** A dialog, with its arguments. */
export type Overlay =
  | { name: "palette" | "keys" }
  | { name: "new-session"; from?: { repo: string; bead: string }; race?: boolean }
  | { name: "settings"; sessionId: string }
  | { name: "land"; sessionId: string; tree?: string; race?: string }
  | { name: "rewind" | "fork"; sessionId: string; checkpoint?: string }
  | { name: "remove"; sessions: Session[] };

interface Intents {
  overlay?: Overlay;
  /** The session whose terminal or composer takes the focus as soon as it is shown. */
  focusSessionId?: string;
  /** The tab that should take the focus, so that a tab which is about to close does not take it. */
  focusTab?: string;
  /** Set if the focus request comes from loading the page at the session's URL, and not from the user's choice. */
  fromPageLoad?: boolean;
  /** Set if the session has ended, but should take the focus anyway because it is being resumed. */
  resuming?: boolean;
  /** The file that the diff scrolls to as soon as it is shown. */
  reveal?: { sessionId: string; path: string };
}

export const useIntents = create<Intents>(() => ({}));

export const openOverlay = (overlay: Overlay) => useIntents.setState({ overlay });
export const closeOverlay = () => useIntents.setState({ overlay: undefined });

/** Opens the Land dialog. If `tree` is the hash of a reviewed diff, only exactly that work can land. */
export const openLanding = (sessionId: string, tree?: string) => openOverlay({ name: "land", sessionId, tree });

/**
 * Asks a session's terminal or composer to take the focus. It does nothing on a touch screen, where that would open the
 * on-screen keyboard.
 */
export function requestFocus(id: string, how: Pick<Intents, "focusTab" | "fromPageLoad" | "resuming"> = {}) {
  const focusSessionId = matchMedia("(pointer: coarse)").matches ? undefined : id;
  useIntents.setState({
    focusSessionId,
    focusTab: how.focusTab,
    fromPageLoad: how.fromPageLoad,
    resuming: how.resuming,
  });
}

/** Opens a session, and focuses its terminal or composer. */
export function enterSession(id: string, tab?: string) {
  navigateTo(sessionLink(id, tab));
  requestFocus(id, { focusTab: tab });
}

/** Requests the focus for the session in the URL, so that typing after a reload is not taken as shortcuts. */
export function focusAfterPageLoad() {
  const { sessionId } = parseRoute(location.pathname, location.search);
  if (sessionId) requestFocus(sessionId, { fromPageLoad: true });
}

/** Opens a session's chat, and focuses its composer. */
export function openComposer(session: Session) {
  enterSession(session.id, hasChat(session) ? "chat" : "messages");
}

/** Opens a session's Diff tab at a file. */
export function revealFile(sessionId: string, path: string) {
  navigateTo(sessionLink(sessionId, "diff"));
  scrollToFile(sessionId, path);
}

export const scrollToFile = (sessionId: string, path: string) => useIntents.setState({ reveal: { sessionId, path } });
