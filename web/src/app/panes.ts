import { createRef } from "react";
import type { PanelImperativeHandle } from "react-resizable-panels";

/** The workspace's side panes, while it is on show. */
export const panes = {
  rail: createRef<PanelImperativeHandle>(),
  details: createRef<PanelImperativeHandle>(),
};

export function togglePane(name: keyof typeof panes) {
  const pane = panes[name].current;
  if (pane?.isCollapsed()) pane.expand();
  else pane?.collapse();
}
