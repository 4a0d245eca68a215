// The feed is this browser tab's one connection to the core, which is Andon's server. It applies events to the stores,
// and also carries the output of one terminal or chat. It streams while the tab holds a slot (see stream-slot.ts), and
// polls otherwise.

import { create } from "zustand";
import { client, responseBody } from "../../api/client";
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import { problemOf } from "../../api/problem";
import { readStream, responseTimeout } from "../../api/stream";
import type { Delta, Frame, LogEvent, Problem, Session } from "../../api/types";
import { sleep } from "../../lib/sleep";
import { reduceSessions } from "../events/reduce-sessions";
import { queryClient } from "../queries/client";
import { invalidateAfter } from "../queries/invalidation";
import { applyEscalationEvents, loadEscalations } from "../sessions/escalations";
import { useSessions } from "../sessions/store";
import { useReadOnly } from "./access";
import { useStreamSlot } from "./stream-slot";

/** Receives the frames of one session's terminal. */
export interface TerminalWatcher {
  sessionId: string;
  /** The feed awaits this, so that a flood of output slows the stream instead of filling the tab's memory. */
  show(frame: Frame): Promise<void> | void;
}

/** Receives the text that a session's agent is still writing. */
export interface ChatWatcher {
  sessionId: string;
  write(deltas: Delta[]): void;
}

export interface FeedListener {
  /** Called with each event once, in order, after the sessions have been updated. */
  onEvents(events: LogEvent[]): void;
  /** Called when the feed has reloaded all sessions, which skips some events. */
  onReset?(): void;
}

/** The state of the feed's connection, with the last error while it is disconnected. */
export const useConnection = create<{ state: "connecting" | "connected" | "disconnected"; problem?: Problem }>(() => ({
  state: "connecting",
}));

/** The delay before the next connection or poll, by the state of the tab's stream slot. */
const pollDelays = { held: 500, waiting: 1500, hidden: 5000 };
const firstRetryDelay = 250;
const maxRetryDelay = 3000;
/** How long a tab without a stream slot may hold a stream while it waits for a terminal snapshot. */
const snapshotTimeout = 3000;

let cursor: string | undefined;
let terminalWatcher: TerminalWatcher | undefined;
let chatWatcher: ChatWatcher | undefined;
const listeners = new Set<FeedListener>();
let attempt = new AbortController();

/** Drops the current connection or retry delay, and connects again at once. */
export function reconnect() {
  attempt.abort();
}

/**
 * Sends a terminal's frames to the watcher, until the returned function is called. The first frame is a snapshot of the
 * screen.
 */
export function watchTerminal(next: TerminalWatcher): () => void {
  terminalWatcher = next;
  reconnect();
  return () => {
    if (terminalWatcher !== next) return;
    terminalWatcher = undefined;
    reconnect();
  };
}

/**
 * Sends a chat's deltas (pieces of text that the agent is still writing) to the watcher, until the returned function is
 * called. The text that is already written comes first.
 */
export function watchChat(next: ChatWatcher): () => void {
  chatWatcher = next;
  reconnect();
  return () => {
    if (chatWatcher !== next) return;
    chatWatcher = undefined;
    reconnect();
  };
}

/** Passes events to the listener, until the returned function is called. */
export function addFeedListener(listener: FeedListener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Runs the feed until the returned function is called. */
export function startFeed(): () => void {
  const lifetime = new AbortController();
  addEventListener("online", reconnect, lifetime);
  const unsubscribe = useStreamSlot.subscribe(reconnect);
  void run(lifetime.signal);
  return () => {
    lifetime.abort();
    unsubscribe();
    reconnect();
    // Forget everything, because the next token may have another role or tenant.
    cursor = undefined;
    useSessions.setState({ byId: new Map(), loaded: false });
  };
}

/** Keeps the feed connected, with exponential backoff after failures, until `lifetime` is aborted. */
async function run(lifetime: AbortSignal) {
  let failures = 0;
  while (!lifetime.aborted) {
    attempt = new AbortController();
    const { signal } = attempt;
    const slot = useStreamSlot.getState();
    try {
      cursor ??= await loadAll(lifetime);
      if (slot !== "held") await pollEvents(signal);
      if (slot === "held" || (slot === "waiting" && terminalWatcher))
        await applyStream(signal, { snapshotOnly: slot === "waiting" });
      await sleep(pollDelays[slot], signal);
    } catch (error) {
      if (signal.aborted) continue;
      failures = useConnection.getState().state === "disconnected" ? failures + 1 : 0;
      handleFailure(problemOf(error));
      await sleep(Math.min(firstRetryDelay * 2 ** failures, maxRetryDelay), signal);
    }
  }
}

function handleFailure(problem: Problem) {
  // Reload everything if the cursor is not valid for this core's log, or the watched session was removed in the
  // meantime.
  const watchedIsGone = problem.status === 404 && (terminalWatcher || chatWatcher);
  if (problem.status === 410 || problem.code === "bad_cursor" || watchedIsGone) cursor = undefined;
  if (problem.status !== 410) useConnection.setState({ state: "disconnected", problem });
}

/** Loads the role, the sessions and the escalations. Returns the cursor from which to read events. */
async function loadAll(lifetime: AbortSignal): Promise<string> {
  const withTimeout = () => AbortSignal.any([lifetime, AbortSignal.timeout(responseTimeout)]);
  const { role } = await responseBody(client.GET("/info", { signal: withTimeout() }));
  useReadOnly.setState(role === "viewer", true);
  const byId = new Map<string, Session>();
  let endCursor = "";
  const pages = readPages((cursor) =>
    responseBody(client.GET("/sessions", { params: { query: { cursor } }, signal: withTimeout() })),
  );
  for await (const page of pages) {
    for (const session of page.sessions) byId.set(session.id, session);
    endCursor = page.cursor;
  }
  await loadEscalations(withTimeout());
  useSessions.setState({ byId, loaded: true });
  for (const listener of listeners) listener.onReset?.();
  void queryClient.resetQueries();
  return endCursor;
}

/** Fetches and applies the events after the cursor, for a tab that holds no stream. */
async function pollEvents(until: AbortSignal) {
  for (let more = true; more; ) {
    const signal = AbortSignal.any([until, AbortSignal.timeout(responseTimeout)]);
    const page = await readEvents(undefined, { cursor }, signal);
    applyEvents(page.events);
    more = page.more;
  }
}

/**
 * Applies the event stream until it is aborted. With `snapshotOnly`, it closes the stream after one
 * terminal snapshot.
 */
async function applyStream(signal: AbortSignal, { snapshotOnly }: { snapshotOnly: boolean }) {
  const watching = terminalWatcher;
  const chat = chatWatcher;
  const closeAt = snapshotOnly ? Date.now() + snapshotTimeout : Infinity;
  const query = { cursor: cursor ?? "", terminal: watching?.sessionId, chat: chat?.sessionId };
  for await (const { events, frames, deltas } of readStream(query, signal)) {
    if (signal.aborted || (Date.now() > closeAt && frames.length === 0)) return;
    applyEvents(events);
    if (deltas.length > 0) chat?.write(deltas);
    for (const frame of frames) {
      await watching?.show(frame);
      if (frame.name === "terminal.disconnect" || (snapshotOnly && frame.name === "terminal.snapshot")) return;
    }
    if (events.some(({ type, session_id }) => type === "session.resumed" && session_id === query.terminal)) reconnect();
  }
}

function applyEvents(events: LogEvent[]) {
  const { state } = useConnection.getState();
  if (state !== "connected") useConnection.setState({ state: "connected", problem: undefined });
  if (state === "disconnected") void queryClient.invalidateQueries();

  cursor = events.at(-1)?.cursor ?? cursor;
  const before = useSessions.getState().byId;
  const byId = reduceSessions(before, events);
  if (byId !== before) useSessions.setState({ byId });
  applyEscalationEvents(events);
  events.forEach(invalidateAfter);
  if (events.length > 0) for (const listener of listeners) listener.onEvents(events);
}
