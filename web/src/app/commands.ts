// The commands of the palette, and their keyboard shortcuts.

import type { Session } from "../api/types";
import type { Command } from "../features/palette/command";
import { leaveTerminalKeys } from "../features/palette/useShortcuts";
import { useReadOnly } from "../state/connection/access";
import { isLost, isShell } from "../state/derived/session";
import { needsAttention } from "../state/derived/summary";
import { enterSession, openComposer, openOverlay, useIntents } from "../state/page/intents";
import { timelineControls } from "../state/page/playback";
import { backlogLink, inboxLink, modeLink, raceLink, sessionLink, workersLink } from "../state/routing/links";
import { navigateTo, type Route, showTab } from "../state/routing/route";
import { returnToLive } from "../state/routing/shown-moment";
import { actionsFor, checkpointActions, landingActions, resume, settingsActions } from "../state/sessions/actions";
import { markSeen, useSession, useSessions, useSummaries } from "../state/sessions/store";
import { usePhone } from "../ui/usePhone";
import { togglePane } from "./panes";
import { tabsOf } from "./tabs";
import { useSettingsMenu } from "./useSettingsMenu";

/** Returns the commands that are available on a route. */
export function useCommands({ view, sessionId, at }: Route): Command[] {
  const session = useSession(sessionId);
  const onPhone = usePhone();
  const otherMode = view === "table" ? "workspace" : "table";
  const all = () => [...useSessions.getState().byId.values()];
  const readOnly = useReadOnly();
  const unlessReadOnly = (...commands: Command[]) => (readOnly ? [] : commands);
  return [
    ...unlessReadOnly(
      { label: "New session", keys: "c", run: () => openOverlay({ name: "new-session" }) },
      { label: "New race", run: () => openOverlay({ name: "new-session", race: true }) },
    ),
    { label: "Next that needs me", keys: "n", run: () => goToNextNeedingAttention(sessionId) },
    { label: "Open the inbox", keys: "i", run: () => navigateTo(inboxLink) },
    { label: "Open the backlog", keys: "b", run: () => navigateTo(backlogLink()) },
    { label: "Open the races", run: () => navigateTo(raceLink()) },
    { label: "Open the workers", run: () => navigateTo(workersLink) },
    { label: "Next session", keys: "j", run: () => goToAdjacentSession(sessionId, 1) },
    { label: "Previous session", keys: "k", run: () => goToAdjacentSession(sessionId, -1) },
    ...(session ? sessionCommands(session, view === "terminal", onPhone) : []),
    ...(session && view === "workspace" ? timelineCommands(at !== undefined) : []),
    { label: "Filter the sessions", keys: "/", run: focusFilter },
    { label: `Switch to the ${otherMode}`, keys: "t", run: () => navigateTo(modeLink(otherMode)) },
    { label: "Show or hide the rail", keys: "[", run: () => togglePane("rail") },
    { label: "Show or hide the details", keys: "]", run: () => togglePane("details") },
    ...unlessReadOnly({ label: "Resume all lost sessions", run: () => resume.run(all().filter(isLost)) }),
    { label: "Mark all finished work as seen", run: () => markSeen(all()) },
    { label: "Command palette", keys: "$mod+k", run: () => openOverlay({ name: "palette" }) },
    ...useSettingsMenu(),
  ];
}

function sessionCommands(session: Session, standalone: boolean, onPhone: boolean): Command[] {
  const toggleTyping = () => {
    const terminal = document.activeElement?.closest("[data-terminal]");
    if (terminal) terminal.closest("main")?.focus();
    else if (standalone) useIntents.setState({ focusSessionId: session.id, focusTab: "terminal", fromPageLoad: false });
    else enterSession(session.id, "terminal");
  };
  return [
    { label: "Type in the terminal", keys: leaveTerminalKeys, run: toggleTyping },
    ...(isShell(session) || useReadOnly.getState()
      ? []
      : [{ label: "Write a message", keys: "m", run: () => openComposer(session) }]),
    ...tabsOf(session, onPhone).map(({ id, label }, index) => ({
      label: `Show ${label}`,
      keys: String(index + 1),
      run: () => showTab(session.id, id),
    })),
    ...landingActions(session).map(({ run }) => ({ label: "Land this session…", keys: "l", run })),
    ...checkpointActions(session),
    ...settingsActions(session),
    ...actionsFor([session]).map(({ label, run }) => ({ label: label.replace(/…?$/, " this session$&"), run })),
  ];
}

function timelineCommands(past: boolean): Command[] {
  return [
    { label: "Previous mark of the timeline", keys: ",", run: () => timelineControls.current?.step(-1) },
    { label: "Next mark of the timeline", keys: ".", run: () => timelineControls.current?.step(1) },
    { label: "Play or pause the past", keys: "p", run: () => timelineControls.current?.togglePlaying() },
    ...(past ? [{ label: "Return to live", keys: "e", run: returnToLive }] : []),
  ];
}

function goToAdjacentSession(fromId: string | undefined, by: number) {
  const summaries = useSummaries.getState();
  const from = summaries.findIndex(({ session }) => session.id === fromId);
  const next = summaries.at(from < 0 ? 0 : (from + by) % summaries.length);
  if (next) navigateTo(sessionLink(next.session.id));
}

function goToNextNeedingAttention(fromId?: string) {
  const needingAttention = useSummaries.getState().filter(needsAttention);
  const next =
    needingAttention[
      (needingAttention.findIndex(({ session }) => session.id === fromId) + 1) % needingAttention.length
    ];
  if (next) navigateTo(sessionLink(next.session.id));
}

function focusFilter() {
  document.querySelector<HTMLElement>("[data-filter]")?.focus();
}
