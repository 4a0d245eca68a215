import { type ComponentType, lazy } from "react";
import type { Session } from "../api/types";
import { hasCapability, hasChat, isShell } from "../state/derived/session";
import { Chat, Details } from "./with-escalations";

export interface Tab {
  id: string;
  label: string;
  Pane: ComponentType<{ session: Session }>;
  /** Whether the tab has a terminal or a composer (the field for writing a message). */
  takesFocus?: boolean;
  /** Whether the tab itself shows the session's open escalations. */
  showsEscalations?: boolean;
  shownFor?(session: Session, onPhone: boolean): boolean;
  count?(session: Session): number;
}

export const TerminalPane = lazy(() => import("../features/terminal/TerminalPane"));

/** The tabs of a session, in order. A session opens on the first tab that it has. */
const tabs: Tab[] = [
  { id: "chat", label: "Chat", Pane: Chat, takesFocus: true, showsEscalations: true, shownFor: hasChat },
  { id: "terminal", label: "Terminal", Pane: TerminalPane, takesFocus: true },
  { id: "logs", label: "Logs", Pane: lazy(() => import("../features/logs/LogsPane")) },
  {
    id: "diff",
    label: "Diff",
    Pane: lazy(() => import("../features/diff/DiffPane")),
    shownFor: (session) => hasCapability(session, "diff"),
    count: (session) => session.changes.files,
  },
  {
    id: "messages",
    label: "Messages",
    Pane: Chat,
    takesFocus: true,
    showsEscalations: true,
    shownFor: (session) => !hasChat(session) && !isShell(session),
  },
  { id: "details", label: "Details", Pane: Details, showsEscalations: true, shownFor: (_, onPhone) => onPhone },
];

export function tabsOf(session: Session, onPhone: boolean): Tab[] {
  return tabs.filter(({ shownFor }) => shownFor?.(session, onPhone) ?? true);
}
