import { createRef } from "react";
import type { PanelImperativeHandle } from "react-resizable-panels";

/** Handles to the workspace's side panes. They are null unless the workspace is shown. */
export const panes = {
  rail: createRef<PanelImperativeHandle>(),
  details: createRef<PanelImperativeHandle>(),
};

export function togglePane(name: keyof typeof panes) {
  const pane = panes[name].current;
  if (pane?.isCollapsed()) pane.expand();
  else pane?.collapse();
}
