// The tab's one connection to the core. It keeps the sessions current, and carries one terminal or chat.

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

export interface TerminalWatcher {
  sessionId: string;
  /** The feed waits for this, so a flood slows the stream and doesn't fill the tab's memory. */
  show(frame: Frame): Promise<void> | void;
}

/** Takes the text that a session's agent is still writing. */
export interface ChatWatcher {
  sessionId: string;
  write(deltas: Delta[]): void;
}

export interface FeedListener {
  /** Gets each event once, in order, after the sessions have. */
  onEvents(events: LogEvent[]): void;
  /** The feed has listed the sessions afresh, and so skipped some events. */
  onReset?(): void;
}

export const useConnection = create<{ state: "connecting" | "connected" | "disconnected"; problem?: Problem }>(() => ({
  state: "connecting",
}));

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

/** Drops the connection or the pause under way, and connects at once. */
export function reconnect() {
  attempt.abort();
}

/** Sends a terminal's frames to the watcher, a snapshot first, until the returned function is called. */
export function watchTerminal(next: TerminalWatcher): () => void {
  terminalWatcher = next;
  reconnect();
  return () => {
    if (terminalWatcher !== next) return;
    terminalWatcher = undefined;
    reconnect();
  };
}

/** Sends a chat's deltas to the watcher, the text so far first, until the returned function is called. */
export function watchChat(next: ChatWatcher): () => void {
  chatWatcher = next;
  reconnect();
  return () => {
    if (chatWatcher !== next) return;
    chatWatcher = undefined;
    reconnect();
  };
}

export function addFeedListener(listener: FeedListener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Follows the core until the returned function is called. */
export function startFeed(): () => void {
  const lifetime = new AbortController();
  addEventListener("online", reconnect, lifetime);
  const unsubscribe = useStreamSlot.subscribe(reconnect);
  void run(lifetime.signal);
  return () => {
    lifetime.abort();
    unsubscribe();
    reconnect();
    // The next token may have another role, or be another tenant's.
    cursor = undefined;
    useSessions.setState({ byId: new Map(), loaded: false });
  };
}

async function run(lifetime: AbortSignal) {
  let failures = 0;
  while (!lifetime.aborted) {
    attempt = new AbortController();
    const { signal } = attempt;
    const slot = useStreamSlot.getState();
    try {
      cursor ??= await loadSnapshot(lifetime);
      if (slot !== "held") await pollEvents(signal);
      if (slot === "held" || (slot === "waiting" && terminalWatcher))
        await followStream(signal, { snapshotOnly: slot === "waiting" });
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
  // The cursor is of another log, or the watched session was removed while we were away.
  const watchedIsGone = problem.status === 404 && (terminalWatcher || chatWatcher);
  if (problem.status === 410 || problem.code === "bad_cursor" || watchedIsGone) cursor = undefined;
  if (problem.status !== 410) useConnection.setState({ state: "disconnected", problem });
}

async function loadSnapshot(lifetime: AbortSignal): Promise<string> {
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

async function pollEvents(until: AbortSignal) {
  for (let more = true; more; ) {
    const signal = AbortSignal.any([until, AbortSignal.timeout(responseTimeout)]);
    const page = await readEvents(undefined, { cursor }, signal);
    applyEvents(page.events);
    more = page.more;
  }
}

/** Holds the stream. A glimpse takes the terminal's screen and hangs up. */
async function followStream(signal: AbortSignal, { snapshotOnly }: { snapshotOnly: boolean }) {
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
