import { use, useEffect, useLayoutEffect, useRef } from "react";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { watchTerminal } from "../../state/connection/feed";
import { isLive } from "../../state/derived/session";
import { useIntents } from "../../state/page/intents";
import { acceptFocus } from "../../state/page/type-ahead";
import { useTheme } from "../../state/preferences/theme";
import { TerminalView } from "./terminal-view";
import { terminalThemes } from "./themes";
import { fontsLoaded } from "./xterm";

/**
 * The most recently used views, oldest first. Caching a few makes returning to a session instant, and uses little
 * memory.
 */
const recent = new Map<string, TerminalView>();
const viewsKept = 5;

function viewOf(sessionId: string): TerminalView {
  const view = recent.get(sessionId) ?? new TerminalView(sessionId);
  recent.delete(sessionId);
  recent.set(sessionId, view);
  return view;
}

function disposeOldViews() {
  for (const old of [...recent.values()].slice(0, -viewsKept)) {
    recent.delete(old.sessionId);
    old.terminal.dispose();
  }
}

/** Shows a session's live terminal in the element that has the `host` ref, and streams output to it. */
export function useTerminalView(session: Session) {
  const sessionId = session.id;
  use(fontsLoaded);
  const view = viewOf(sessionId);
  const host = useRef<HTMLDivElement>(null);

  const theme = useTheme();
  useLayoutEffect(() => {
    view.terminal.options.theme = terminalThemes[theme];
  }, [view, theme]);

  useLayoutEffect(() => (host.current ? view.attach(host.current) : undefined), [view]);

  useEffect(() => {
    disposeOldViews();
    return watchTerminal(view);
  }, [view]);

  const live = isLive(session);
  const requested = useIntents(
    ({ focusSessionId, focusTab = "terminal", overlay }) =>
      focusSessionId === sessionId && focusTab === "terminal" && !overlay,
  );
  useEffect(() => {
    if (!requested) return;
    const { fromPageLoad, resuming } = useIntents.getState();
    const typedAhead = acceptFocus();
    if (resuming || (live && (canWrite() || !fromPageLoad))) view.focus(typedAhead, fromPageLoad);
  }, [view, requested, live]);

  return { view, host };
}
