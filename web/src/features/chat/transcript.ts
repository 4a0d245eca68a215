import type { VirtualItem } from "@tanstack/react-virtual";
import { createStore } from "zustand";
import { readEvents } from "../../api/events";
import { isTransient, problemOf } from "../../api/problem";
import { responseTimeout } from "../../api/stream";
import type { Delta, EventPage, LogEvent, Problem } from "../../api/types";
import { addFeedListener, type ChatWatcher, type FeedListener } from "../../state/connection/feed";
import { pollInterval } from "../../state/queries/client";
import { readEarlierMessages, readQueuedIds } from "./earlier-messages";
import { belongsInChat, chatTypes } from "./rows";

const pageSize = 400;
const pageTimeout = 4 * responseTimeout;

interface State {
  /** The loaded events, oldest first: the latest pages, preceded by the earlier messages that they refer to. */
  events: LogEvent[];
  /** What the agent is still writing, by id. */
  drafts: ReadonlyMap<string, Delta>;
  loaded: boolean;
  /** The cursor of the next older page. It is undefined when everything is loaded. */
  older?: string;
  problem?: Problem;
  /** The keys of the rows that the reader has opened. */
  unfolded: ReadonlySet<string>;
}

const empty: State = { events: [], drafts: new Map(), loaded: false, unfolded: new Set() };

/** One session's conversation. It loads pages from the newest to the oldest, and the feed adds new events. */
export class Transcript implements FeedListener, ChatWatcher {
  readonly state = createStore<State>(() => empty);
  /** The reader's scroll position. Without an offset, the chat follows the end. */
  scrollPosition: { offset?: number; sizes?: VirtualItem[] } = {};
  readonly close = addFeedListener(this);

  /**
   * The ids of finished texts. A delta (a piece of unfinished text) can arrive after the event that replaces it, and
   * must then be ignored.
   */
  private completed = new Set<string>();
  private reading?: AbortController;

  constructor(readonly sessionId: string) {
    void this.loadMore();
  }

  async loadMore() {
    const { loaded, older } = this.state.getState();
    if (this.reading || (loaded && !older)) return;
    const reading = new AbortController();
    this.reading = reading;
    try {
      const query = { cursor: older, reverse: true, limit: pageSize, type: chatTypes };
      const signal = AbortSignal.any([reading.signal, AbortSignal.timeout(pageTimeout)]);
      const page = await readEvents(this.sessionId, query, signal);
      const earlier = page.more ? await this.readEarlier(page, loaded, signal) : [];
      if (reading.signal.aborted) return;
      this.reading = undefined;
      // The page may overlap events that the feed delivered in the meantime, and earlier messages that were already
      // fetched.
      const all = [...earlier, ...page.events, ...this.state.getState().events];
      this.state.setState({
        events: [...new Map(all.map((event) => [event.seq, event])).values()].sort((a, b) => a.seq - b.seq),
        drafts: this.draftsAfter(page.events),
        loaded: true,
        older: page.more ? page.cursor : undefined,
        problem: undefined,
      });
    } catch (error) {
      if (reading.signal.aborted) return;
      this.reading = undefined;
      this.state.setState({ problem: problemOf(error) });
      if (isTransient(error)) setTimeout(() => recent.get(this.sessionId) === this && this.loadMore(), pollInterval);
    }
  }

  /** Fetches the messages that were sent before a page, but whose rows come after its start. */
  private async readEarlier(page: EventPage, hasLoaded: boolean, signal: AbortSignal) {
    const queued = hasLoaded ? [] : await readQueuedIds(this.sessionId, page, signal);
    const loaded = [...page.events, ...this.state.getState().events];
    return readEarlierMessages(this.sessionId, page, { loaded, queued }, signal);
  }

  onEvents(all: LogEvent[]) {
    const { events } = this.state.getState();
    const last = events.at(-1)?.seq ?? 0;
    const added = all.filter(
      (event) => event.session_id === this.sessionId && event.seq > last && belongsInChat(event),
    );
    if (added.length === 0) return;
    const drafts = this.draftsAfter(added);
    if (added.some(({ type }) => type === "session.ended")) drafts.clear();
    this.state.setState({ events: [...events, ...added], drafts });
  }

  onReset() {
    this.reading?.abort();
    this.reading = undefined;
    this.scrollPosition = {};
    this.state.setState(empty, true);
    void this.loadMore();
  }

  write(deltas: Delta[]) {
    const drafts = new Map(this.state.getState().drafts);
    for (const delta of deltas.filter(({ id }) => !this.completed.has(id))) {
      const before = delta.append ? (drafts.get(delta.id)?.text ?? "") : "";
      drafts.set(delta.id, { ...delta, text: before + delta.text });
    }
    this.state.setState({ drafts });
  }

  toggle(key: string) {
    const unfolded = new Set(this.state.getState().unfolded);
    if (unfolded.has(key)) unfolded.delete(key);
    else unfolded.add(key);
    this.state.setState({ unfolded });
  }

  private draftsAfter(events: LogEvent[]) {
    for (const { type, payload } of events) {
      if (type === "message.created" || type === "thinking.created" || type === "tool.finished")
        this.completed.add(payload.id);
    }
    return new Map([...this.state.getState().drafts].filter(([id]) => !this.completed.has(id)));
  }
}

/**
 * The most recently used transcripts, oldest first. Caching a few makes returning to a session instant, and uses little
 * memory.
 */
const recent = new Map<string, Transcript>();
const transcriptsKept = 8;

/** Returns a session's cached transcript, and creates it if there is none. */
export function transcriptOf(sessionId: string): Transcript {
  const transcript = recent.get(sessionId) ?? new Transcript(sessionId);
  recent.delete(sessionId);
  recent.set(sessionId, transcript);
  for (const old of [...recent.values()].slice(0, -transcriptsKept)) {
    recent.delete(old.sessionId);
    old.close();
  }
  return transcript;
}
