import { use, useEffect, useLayoutEffect, useRef } from "react";
import type { Session } from "../../api/types";
import { mayAct } from "../../state/connection/access";
import { watchTerminal } from "../../state/connection/feed";
import { isLive } from "../../state/derived/session";
import { useIntents } from "../../state/page/intents";
import { acceptKeyboard } from "../../state/page/type-ahead";
import { useTheme } from "../../state/preferences/theme";
import { Viewer } from "./terminal-view";
import { palettes } from "./themes";
import { fontsLoaded } from "./xterm";

/** The last few viewers stay alive, oldest first: going back to one is instant, and memory stays flat. */
const recent = new Map<string, Viewer>();
const viewersKept = 5;

function viewerOf(sessionId: string): Viewer {
  const viewer = recent.get(sessionId) ?? new Viewer(sessionId);
  recent.delete(sessionId);
  recent.set(sessionId, viewer);
  return viewer;
}

function dropOldViewers() {
  for (const old of [...recent.values()].slice(0, -viewersKept)) {
    recent.delete(old.sessionId);
    old.terminal.dispose();
  }
}

/** Shows a session's terminal in the element that gets `host`, and feeds it. */
export function useViewer(session: Session) {
  const sessionId = session.id;
  use(fontsLoaded);
  const viewer = viewerOf(sessionId);
  const host = useRef<HTMLDivElement>(null);

  const theme = useTheme();
  useLayoutEffect(() => {
    viewer.terminal.options.theme = palettes[theme];
  }, [viewer, theme]);

  useLayoutEffect(() => (host.current ? viewer.attach(host.current) : undefined), [viewer]);

  useEffect(() => {
    dropOldViewers();
    return watchTerminal(viewer);
  }, [viewer]);

  const live = isLive(session);
  const wanted = useIntents(
    ({ typeInto, typeOn = "terminal", overlay }) => typeInto === sessionId && typeOn === "terminal" && !overlay,
  );
  useEffect(() => {
    if (!wanted) return;
    const { loading, resuming } = useIntents.getState();
    const typedAhead = acceptKeyboard();
    if (resuming || (live && (mayAct() || !loading))) viewer.focus(typedAhead, loading);
  }, [viewer, wanted, live]);

  return { viewer, host };
}
