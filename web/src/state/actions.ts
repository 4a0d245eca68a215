// What can be done to sessions. The header, the table and the palette all offer this one list.
import { body, client, nonce } from "../api/client";
import type { Session, Settings } from "../api/types";
import { reportFailure } from "./failures";
import { openLanding, openOverlay } from "./intents";
import { canLand } from "./landing";
import { can, isLive, isRunning, isShell, wasLaunched } from "./standing";

export interface SessionAction {
  label: string;
  danger?: boolean;
  appliesTo(session: Session): boolean;
  run(sessions: Session[]): void;
}

export const interrupt: SessionAction = {
  label: "Interrupt",
  appliesTo: (session) => isRunning(session) && can(session, "input"),
  run: postToEach("interrupt", "/sessions/{id}/cancel"),
};

export const stop: SessionAction = {
  label: "Stop",
  appliesTo: isLive,
  run: postToEach("stop", "/sessions/{id}/stop"),
};

export const resume: SessionAction = {
  label: "Resume",
  appliesTo: (session) => !isLive(session),
  run: postToEach("resume", "/sessions/{id}/resume"),
};

export const remove: SessionAction = {
  label: "Remove…",
  danger: true,
  appliesTo: (session) => !isLive(session),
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
  return wasLaunched(session) && !isShell(session) ? [{ label: "Approvals and budget…", run }] : [];
}

/** The way to land a session's work, if it can land. Each landing is looked over, so there is none in bulk. */
export function landingFor(session: Session) {
  return canLand(session) ? [{ label: "Land…", run: () => openLanding(session.id) }] : [];
}

export function configure(id: string, settings: Settings) {
  return body(client.PATCH("/sessions/{id}", { params: { path: { id }, header: nonce() }, body: settings }));
}

function postToEach(verb: string, route: `/sessions/{id}/${"cancel" | "stop" | "resume"}`) {
  return (sessions: Session[]) => {
    const waiting = sessions.values();
    const work = async () => {
      for (const { id, title } of waiting) {
        await client
          .POST(route, { params: { path: { id }, header: nonce() } })
          .catch((error) => reportFailure(`Could not ${verb} “${title}”`, error));
      }
    };
    // Two at a time: a stop waits for the end, and typing needs a free connection meanwhile.
    void Promise.all([work(), work()]);
  };
}
