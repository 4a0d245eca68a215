// The actions on sessions. The session's heading, the table and the palette all use these definitions.

import { client, mutateWithRetry } from "../../api/client";
import type { Session, Settings } from "../../api/types";
import { canWrite } from "../connection/access";
import { isLanding } from "../derived/landing";
import { hasCapability, isLive, isRunning, isShell, wasLaunched } from "../derived/session";
import { dismissFailure, reportFailure, reportOutcome, showToast } from "../page/alerts";
import { openLanding, openOverlay, requestFocus } from "../page/intents";
import { parseRoute } from "../routing/route";
import { useSessions } from "./store";

/** An action that can run on several sessions at once. */
export interface SessionAction {
  label: string;
  danger?: boolean;
  appliesTo(session: Session): boolean;
  run(sessions: Session[]): void;
}

export const interrupt: SessionAction = {
  label: "Interrupt",
  appliesTo: (session) => canWrite() && isRunning(session) && hasCapability(session, "input"),
  run(sessions) {
    focusIfShown(sessions);
    postToEach(interrupt, "/sessions/{id}/cancel", sessions);
  },
};

const stop: SessionAction = {
  label: "Stop",
  appliesTo: (session) => canWrite() && isLive(session),
  run: (sessions) => postToEach(stop, "/sessions/{id}/stop", sessions),
};

export const resume: SessionAction = {
  label: "Resume",
  appliesTo: (session) => canWrite() && !isLive(session),
  run(sessions) {
    focusIfShown(sessions, { resuming: true });
    postToEach(resume, "/sessions/{id}/resume", sessions);
  },
};

export const remove: SessionAction = {
  label: "Remove…",
  danger: true,
  appliesTo: (session) => canWrite() && !isLive(session),
  run: (sessions) => openOverlay({ name: "remove", sessions }),
};

const sessionActions = [interrupt, stop, resume, remove];

/** Returns the actions that apply to any of these sessions, each bound to the sessions that it applies to. */
export function actionsFor(sessions: Session[]) {
  return sessionActions.flatMap((action) => {
    const targets = sessions.filter(action.appliesTo);
    const { label, danger } = action;
    return targets.length > 0 ? [{ label, danger, count: targets.length, run: () => action.run(targets) }] : [];
  });
}

/** Returns the menu item that opens a session's settings, if it has any. */
export function settingsActions(session: Session) {
  const run = () => openOverlay({ name: "settings", sessionId: session.id });
  return canWrite() && wasLaunched(session) && !isShell(session) ? [{ label: "Approvals and budget…", run }] : [];
}

/**
 * Returns the menu item that lands a session, if it can land. There is no action to land several sessions at once,
 * because each landing is reviewed.
 */
export function landingActions(session: Session) {
  return canLand(session) ? [{ label: "Land…", run: () => openLanding(session.id) }] : [];
}

/** Returns the menu items to save a checkpoint, rewind and fork, once the session has a checkpoint. */
export function checkpointActions({ id: sessionId, checkpoint }: Session) {
  if (!canWrite() || !checkpoint) return [];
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
  const saved = await mutateWithRetry((header) =>
    client.POST("/sessions/{id}/checkpoints", { params: { path: { id }, header } }),
  );
  const without = saved.left_out ? `, without ${saved.left_out.slice(0, 3).join(", ")}` : "";
  showToast(`${saved.id === last ? "The files are still as in" : "Saved as"} checkpoint ${saved.number}${without}.`);
}

export function updateSettings(id: string, settings: Settings) {
  return mutateWithRetry((header) =>
    client.PATCH("/sessions/{id}", { params: { path: { id }, header }, body: settings }),
  );
}

/** Moves the focus from the pressed button to the shown session, if that is one of these sessions. */
function focusIfShown(sessions: Session[], how?: { resuming: boolean }) {
  const shown = parseRoute(location.pathname, location.search).sessionId;
  if (shown && sessions.some(({ id }) => id === shown)) requestFocus(shown, how);
}

type ActionRoute = `/sessions/{id}/${"cancel" | "stop" | "resume"}`;

/** The requests in flight. Pressing the same button again in the meantime does nothing. */
const pending = new Set<string>();

function postToEach(action: SessionAction, route: ActionRoute, sessions: Session[]) {
  const waiting = sessions.values();
  const work = async () => {
    for (const { id, title } of waiting) {
      if (pending.has(route + id)) continue;
      pending.add(route + id);
      const failure = `Could not ${action.label.toLowerCase()} “${title}”`;
      const request = mutateWithRetry((header) => client.POST(route, { params: { path: { id }, header } }));
      await request.then(
        () => dismissFailure(failure),
        (error) => reportUntilResolved(failure, error, action, id),
      );
      pending.delete(route + id);
    }
  };
  // Send only two at a time. A stop request stays open until the session ends, and typing needs a free connection.
  void Promise.all([work(), work()]);
}

/**
 * Shows a failure for as long as the action still applies to the session. If only the reply was lost, the session does
 * stop, and "Could not stop" is no longer true.
 */
function reportUntilResolved(failure: string, error: unknown, action: SessionAction, id: string) {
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

/** Returns whether the user can ask to land the session now. */
export function canLand(session: Session): boolean {
  return (
    canWrite() &&
    Boolean(session.worktree) &&
    session.status !== "queued" &&
    session.status !== "starting" &&
    !isLanding(session)
  );
}
