import { type ComponentType, lazy } from "react";
import type { Session } from "../api/types";
import { can, hasChat, isShell } from "../state/derived/session";
import { Chat, Details } from "./with-escalations";

export interface Tab {
  id: string;
  label: string;
  Pane: ComponentType<{ session: Session }>;
  /** It has a terminal or a composer. */
  takesKeys?: boolean;
  /** It has the open escalations in it. */
  asks?: boolean;
  shownFor?(session: Session, onPhone: boolean): boolean;
  count?(session: Session): number;
}

export const TerminalPane = lazy(() => import("../features/terminal/TerminalPane"));

/** A session opens on the first of these that it has. */
const tabs: Tab[] = [
  { id: "chat", label: "Chat", Pane: Chat, takesKeys: true, asks: true, shownFor: hasChat },
  { id: "terminal", label: "Terminal", Pane: TerminalPane, takesKeys: true },
  { id: "logs", label: "Logs", Pane: lazy(() => import("../features/logs/LogsPane")) },
  {
    id: "diff",
    label: "Diff",
    Pane: lazy(() => import("../features/diff/DiffPane")),
    shownFor: (session) => can(session, "diff"),
    count: (session) => session.changes.files,
  },
  {
    id: "messages",
    label: "Messages",
    Pane: Chat,
    takesKeys: true,
    asks: true,
    shownFor: (session) => !hasChat(session) && !isShell(session),
  },
  { id: "details", label: "Details", Pane: Details, asks: true, shownFor: (_, onPhone) => onPhone },
];

export function tabsOf(session: Session, onPhone: boolean): Tab[] {
  return tabs.filter(({ shownFor }) => shownFor?.(session, onPhone) ?? true);
}
