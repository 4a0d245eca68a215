// What one part of the page asks of another. Features meet here, and never import each other.
import { create } from "zustand";
import type { Session } from "../api/types";
import { go, sessionLink } from "./route";
import { hasChat } from "./standing";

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
  /** The file that the diff scrolls to as soon as it is on show. */
  reveal?: { sessionId: string; path: string };
}

export const useIntents = create<Intents>(() => ({}));

export const openOverlay = (overlay: Overlay) => useIntents.setState({ overlay });
export const closeOverlay = () => useIntents.setState({ overlay: undefined });

/** Opens the Land dialog. Given the tree of a diff that was reviewed, only that work can land. */
export const openLanding = (sessionId: string, tree?: string) => openOverlay({ name: "land", sessionId, tree });

/** Opens a session to work in it. On a touch screen that would raise the keyboard, so it waits for a tap. */
export function enterSession(id: string, tab?: string) {
  go(sessionLink(id, tab));
  useIntents.setState({ typeInto: matchMedia("(pointer: coarse)").matches ? undefined : id, typeOn: tab });
}

export function writeTo(session: Session) {
  enterSession(session.id, hasChat(session) ? "chat" : "messages");
}

export function revealFile(sessionId: string, path: string) {
  go(sessionLink(sessionId, "diff"));
  scrollToFile(sessionId, path);
}

export const scrollToFile = (sessionId: string, path: string) => useIntents.setState({ reveal: { sessionId, path } });
