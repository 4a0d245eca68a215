// What can be done to sessions. The header, the table and the palette all offer this one list.

import { client, retrying } from "../../api/client";
import type { Session, Settings } from "../../api/types";
import { mayAct } from "../connection/access";
import { isLanding } from "../derived/landing";
import { can, isLive, isRunning, isShell, wasLaunched } from "../derived/session";
import { dismissFailure, remark, reportFailure, reportOutcome } from "../page/alerts";
import { openLanding, openOverlay, requestKeyboard } from "../page/intents";
import { routeOf } from "../routing/route";
import { useSessions } from "./store";

export interface SessionAction {
  label: string;
  danger?: boolean;
  appliesTo(session: Session): boolean;
  run(sessions: Session[]): void;
}

export const interrupt: SessionAction = {
  label: "Interrupt",
  appliesTo: (session) => mayAct() && isRunning(session) && can(session, "input"),
  run(sessions) {
    typeIntoShown(sessions);
    postToEach(interrupt, "/sessions/{id}/cancel", sessions);
  },
};

export const stop: SessionAction = {
  label: "Stop",
  appliesTo: (session) => mayAct() && isLive(session),
  run: (sessions) => postToEach(stop, "/sessions/{id}/stop", sessions),
};

export const resume: SessionAction = {
  label: "Resume",
  appliesTo: (session) => mayAct() && !isLive(session),
  run(sessions) {
    typeIntoShown(sessions, { resuming: true });
    postToEach(resume, "/sessions/{id}/resume", sessions);
  },
};

export const remove: SessionAction = {
  label: "Remove…",
  danger: true,
  appliesTo: (session) => mayAct() && !isLive(session),
  run: (sessions) => openOverlay({ name: "remove", sessions }),
};

export const sessionActions = [interrupt, stop, resume, remove];

/** The actions that suit any of these sessions, each bound to the ones that it suits. */
export function actionsFor(sessions: Session[]) {
  return sessionActions.flatMap((action) => {
    const suited = sessions.filter(action.appliesTo);
    const { label, danger } = action;
    return suited.length > 0 ? [{ label, danger, count: suited.length, run: () => action.run(suited) }] : [];
  });
}

/** The way to a session's settings, if it has any. Unlike the actions, it is for one session at a time. */
export function settingsFor(session: Session) {
  const run = () => openOverlay({ name: "settings", sessionId: session.id });
  return mayAct() && wasLaunched(session) && !isShell(session) ? [{ label: "Approvals and budget…", run }] : [];
}

/** The way to land a session's work, if it can land. Each landing is looked over, so there is none in bulk. */
export function landingFor(session: Session) {
  return canLand(session) ? [{ label: "Land…", run: () => openLanding(session.id) }] : [];
}

/** The ways to save a session's files and to go back to them, once it has a checkpoint. */
export function historyFor({ id: sessionId, checkpoint }: Session) {
  if (!mayAct() || !checkpoint) return [];
  return [
    {
      label: "Checkpoint now",
      run: () => reportOutcome("Could not make a checkpoint", saveCheckpoint(sessionId, checkpoint)),
    },
    { label: "Rewind…", run: () => openOverlay({ name: "rewind", sessionId }) },
    { label: "Fork…", run: () => openOverlay({ name: "fork", sessionId }) },
  ];
}

async function saveCheckpoint(id: string, last: string) {
  const saved = await retrying((header) =>
    client.POST("/sessions/{id}/checkpoints", { params: { path: { id }, header } }),
  );
  const without = saved.left_out ? `, without ${saved.left_out.slice(0, 3).join(", ")}` : "";
  remark(`${saved.id === last ? "The files are still as in" : "Saved as"} checkpoint ${saved.number}${without}.`);
}

export function configure(id: string, settings: Settings) {
  return retrying((header) => client.PATCH("/sessions/{id}", { params: { path: { id }, header }, body: settings }));
}

/** What is typed next is for the session on show, and not for the button that was pressed. */
function typeIntoShown(sessions: Session[], how?: { resuming: boolean }) {
  const shown = routeOf(location.pathname, location.search).sessionId;
  if (shown && sessions.some(({ id }) => id === shown)) requestKeyboard(shown, how);
}

type ActionRoute = `/sessions/{id}/${"cancel" | "stop" | "resume"}`;

/** The requests that are under way. Pressing the same button again meanwhile does nothing. */
const pending = new Set<string>();

function postToEach(action: SessionAction, route: ActionRoute, sessions: Session[]) {
  const waiting = sessions.values();
  const work = async () => {
    for (const { id, title } of waiting) {
      if (pending.has(route + id)) continue;
      pending.add(route + id);
      const failure = `Could not ${action.label.toLowerCase()} “${title}”`;
      const request = retrying((header) => client.POST(route, { params: { path: { id }, header } }));
      await request.then(
        () => dismissFailure(failure),
        (error) => reportWhileTrue(failure, error, action, id),
      );
      pending.delete(route + id);
    }
  };
  // Two at a time: a stop waits for the end, and typing needs a free connection meanwhile.
  void Promise.all([work(), work()]);
}

/** "Could not stop" is no longer true once the session has stopped, as it has if only the reply was lost. */
function reportWhileTrue(failure: string, error: unknown, action: SessionAction, id: string) {
  const applies = () => {
    const session = useSessions.getState().byId.get(id);
    return session !== undefined && action.appliesTo(session);
  };
  if (!applies()) return;
  reportFailure(failure, error);
  const unsubscribe = useSessions.subscribe(() => {
    if (applies()) return;
    dismissFailure(failure);
    unsubscribe();
  });
}

export function canLand(session: Session): boolean {
  return (
    mayAct() &&
    Boolean(session.worktree) &&
    session.status !== "queued" &&
    session.status !== "starting" &&
    !isLanding(session)
  );
}
