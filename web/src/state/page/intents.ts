// What one part of the page asks of another. Features meet here, and never import each other.
import { create } from "zustand";
import type { Session } from "../../api/types";
import { hasChat } from "../derived/session";
import { sessionLink } from "../routing/links";
import { go, routeOf } from "../routing/route";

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
  typeInto?: string;
  /** The tab that was asked for, so that one which is on its way out does not take the keyboard. */
  typeOn?: string;
  /** Set if nobody chose the session just now: the page was loaded at its address. */
  loading?: boolean;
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
export function requestKeyboard(id: string, how: Pick<Intents, "typeOn" | "loading" | "resuming"> = {}) {
  const typeInto = matchMedia("(pointer: coarse)").matches ? undefined : id;
  useIntents.setState({ typeInto, typeOn: how.typeOn, loading: how.loading, resuming: how.resuming });
}

/** Opens a session to work in it. */
export function enterSession(id: string, tab?: string) {
  go(sessionLink(id, tab));
  requestKeyboard(id, { typeOn: tab });
}

/** Whoever opens a session's address, or reloads it, goes on typing there. Those keys must not be shortcuts. */
export function typeAfterLoad() {
  const { sessionId } = routeOf(location.pathname, location.search);
  if (sessionId) requestKeyboard(sessionId, { loading: true });
}

export function writeTo(session: Session) {
  enterSession(session.id, hasChat(session) ? "chat" : "messages");
}

export function revealFile(sessionId: string, path: string) {
  go(sessionLink(sessionId, "diff"));
  scrollToFile(sessionId, path);
}

export const scrollToFile = (sessionId: string, path: string) => useIntents.setState({ reveal: { sessionId, path } });
