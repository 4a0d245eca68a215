import { type ComponentType, lazy } from "react";
import type { Session } from "../api/types";
import { Cards } from "../features/cards/Cards";
import { can } from "../state/standing";

export interface Tab {
  id: string;
  label: string;
  Pane: ComponentType<{ session: Session }>;
  shownFor?(session: Session, onPhone: boolean): boolean;
  count?(session: Session): number;
}

export const TerminalPane = lazy(() => import("../features/terminal/TerminalPane"));

/** A session opens on the first of these that it has. */
const tabs: Tab[] = [
  { id: "terminal", label: "Terminal", Pane: TerminalPane },
  { id: "logs", label: "Logs", Pane: lazy(() => import("../features/logs/LogsPane")) },
  {
    id: "diff",
    label: "Diff",
    Pane: lazy(() => import("../features/diff/DiffPane")),
    shownFor: (session) => can(session, "diff"),
    count: (session) => session.changes.files,
  },
  { id: "details", label: "Details", Pane: Cards, shownFor: (_, onPhone) => onPhone },
];

export function tabsOf(session: Session, onPhone: boolean): Tab[] {
  return tabs.filter(({ shownFor }) => shownFor?.(session, onPhone) ?? true);
}
