// Everything that the palette offers and the keyboard does.

import type { Session } from "../api/types";
import type { Command } from "../features/palette/command";
import { leaveChord } from "../features/palette/useShortcuts";
import { useReadOnly } from "../state/connection/access";
import { isLost, isShell } from "../state/derived/session";
import { needsYou } from "../state/derived/summary";
import { enterSession, openOverlay, useIntents, writeTo } from "../state/page/intents";
import { strip } from "../state/page/playback";
import { backlogLink, inboxLink, modeLink, raceLink, sessionLink, workersLink } from "../state/routing/links";
import { go, type Route, showTab } from "../state/routing/route";
import { returnToLive } from "../state/routing/shown-moment";
import { actionsFor, historyFor, landingFor, resume, settingsFor } from "../state/sessions/actions";
import { markSeen, useSession, useSessions, useStandings } from "../state/sessions/store";
import { usePhone } from "../ui/usePhone";
import { togglePane } from "./panes";
import { tabsOf } from "./tabs";
import { useSettings } from "./useSettingsMenu";

export function useCommands({ view, sessionId, at }: Route): Command[] {
  const session = useSession(sessionId);
  const onPhone = usePhone();
  const otherMode = view === "table" ? "workspace" : "table";
  const all = () => [...useSessions.getState().byId.values()];
  const readOnly = useReadOnly();
  const acting = (...commands: Command[]) => (readOnly ? [] : commands);
  return [
    ...acting(
      { label: "New session", keys: "c", run: () => openOverlay({ name: "new-session" }) },
      { label: "New race", run: () => openOverlay({ name: "new-session", race: true }) },
    ),
    { label: "Next that needs me", keys: "n", run: () => goToNextInNeed(sessionId) },
    { label: "Open the inbox", keys: "i", run: () => go(inboxLink) },
    { label: "Open the backlog", keys: "b", run: () => go(backlogLink()) },
    { label: "Open the races", run: () => go(raceLink()) },
    { label: "Open the workers", run: () => go(workersLink) },
    { label: "Next session", keys: "j", run: () => step(sessionId, 1) },
    { label: "Previous session", keys: "k", run: () => step(sessionId, -1) },
    ...(session ? sessionCommands(session, view === "terminal", onPhone) : []),
    ...(session && view === "workspace" ? timelineCommands(at !== undefined) : []),
    { label: "Filter the sessions", keys: "/", run: focusFilter },
    { label: `Switch to the ${otherMode}`, keys: "t", run: () => go(modeLink(otherMode)) },
    { label: "Show or hide the rail", keys: "[", run: () => togglePane("rail") },
    { label: "Show or hide the details", keys: "]", run: () => togglePane("details") },
    ...acting({ label: "Resume all lost sessions", run: () => resume.run(all().filter(isLost)) }),
    { label: "Mark all finished work as seen", run: () => markSeen(all()) },
    { label: "Command palette", keys: "$mod+k", run: () => openOverlay({ name: "palette" }) },
    ...useSettings(),
  ];
}

function sessionCommands(session: Session, standalone: boolean, onPhone: boolean): Command[] {
  const toggleTyping = () => {
    const terminal = document.activeElement?.closest("[data-terminal]");
    if (terminal) terminal.closest("main")?.focus();
    else if (standalone) useIntents.setState({ typeInto: session.id, typeOn: "terminal", loading: false });
    else enterSession(session.id, "terminal");
  };
  return [
    { label: "Type in the terminal", keys: leaveChord, run: toggleTyping },
    ...(isShell(session) || useReadOnly.getState()
      ? []
      : [{ label: "Write a message", keys: "m", run: () => writeTo(session) }]),
    ...tabsOf(session, onPhone).map(({ id, label }, index) => ({
      label: `Show ${label}`,
      keys: String(index + 1),
      run: () => showTab(session.id, id),
    })),
    ...landingFor(session).map(({ run }) => ({ label: "Land this session…", keys: "l", run })),
    ...historyFor(session),
    ...settingsFor(session),
    ...actionsFor([session]).map(({ label, run }) => ({ label: label.replace(/…?$/, " this session$&"), run })),
  ];
}

function timelineCommands(past: boolean): Command[] {
  return [
    { label: "Previous mark of the timeline", keys: ",", run: () => strip.current?.step(-1) },
    { label: "Next mark of the timeline", keys: ".", run: () => strip.current?.step(1) },
    { label: "Play or pause the past", keys: "p", run: () => strip.current?.togglePlaying() },
    ...(past ? [{ label: "Return to live", keys: "e", run: returnToLive }] : []),
  ];
}

function step(fromId: string | undefined, by: number) {
  const standings = useStandings.getState();
  const from = standings.findIndex(({ session }) => session.id === fromId);
  const next = standings.at(from < 0 ? 0 : (from + by) % standings.length);
  if (next) go(sessionLink(next.session.id));
}

function goToNextInNeed(fromId?: string) {
  const inNeed = useStandings.getState().filter(needsYou);
  const next = inNeed[(inNeed.findIndex(({ session }) => session.id === fromId) + 1) % inNeed.length];
  if (next) go(sessionLink(next.session.id));
}

function focusFilter() {
  document.querySelector<HTMLElement>("[data-filter]")?.focus();
}
