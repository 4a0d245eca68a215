import { createStore } from "zustand";
import { isTransient, problemOf } from "../../api/problem";
import type { Frame, PlaybackFrame, Problem } from "../../api/types";
import { sleep } from "../../lib/sleep";

interface FramePage {
  frames: PlaybackFrame[];
  cursor: string;
  more: boolean;
}

interface PlaybackIO {
  read(query: { at: string } | { cursor: string }): Promise<FramePage>;
  draw(frame: Frame): Promise<void> | void;
}

interface State {
  /** The time that the terminal currently shows. */
  time?: number;
  /** Whether nothing had been printed by that time. */
  blank: boolean;
  /** A message about what the recording is missing at or shortly before that time. */
  notice?: string;
  problem?: Problem;
}

const retryDelay = 2000;
const timeOf = ({ time }: PlaybackFrame) => Date.parse(time);

/**
 * Draws a terminal as it was at a given time. It plays forward from the current frame if it can,
 * and otherwise seeks.
 */
export class Playhead {
  readonly state = createStore<State>(() => ({ blank: true }));

  private wanted?: number;
  private busy = false;
  private closed = false;
  private page?: FramePage;
  /** How many frames of the loaded page of the recording have been drawn. */
  private drawn = 0;
  /** The loaded page has all of the frames up to this time. */
  private completeUntil = 0;
  private blank = true;
  private notice?: string;

  constructor(private readonly io: PlaybackIO) {}

  /** Moves to a time. At most one request is in flight, so a fast drag skips the times in between. */
  async show(time: number) {
    this.wanted = time;
    if (this.busy) return;
    this.busy = true;
    while (!this.closed && this.wanted !== this.state.getState().time) {
      const time = this.wanted;
      try {
        await this.advanceTo(time);
        this.state.setState({ time, blank: this.blank, notice: this.notice, problem: undefined });
      } catch (error) {
        this.page = undefined;
        this.state.setState({ problem: problemOf(error), time: isTransient(error) ? undefined : time });
        await sleep(retryDelay);
      }
    }
    this.busy = false;
  }

  /** Returns when the terminal next changes. It returns `time` if that is not known yet. */
  nextChange(time: number): number {
    const { time: shown, problem } = this.state.getState();
    if (problem) return Infinity;
    if (!this.page || shown === undefined || shown > time) return time;
    const next = this.page.frames[this.drawn];
    return next ? timeOf(next) : this.page.more ? time : Infinity;
  }

  close() {
    this.closed = true;
  }

  private async advanceTo(time: number) {
    if (this.page && time >= (this.state.getState().time ?? Infinity)) {
      await this.drawUntil(time);
      if (this.covers(time)) return;
      await this.load({ cursor: this.page.cursor });
      if (this.covers(time) || !this.page.more) return this.drawUntil(time);
    }
    const { frames } = await this.load({ at: new Date(time).toISOString() });
    const size = frames.find((frame) => frame.size)?.size;
    // If the time is earlier than the oldest part of the recording that is still kept, the page has only one frame,
    // whose notice explains this.
    this.notice = frames[0]?.notice;
    this.blank = true;
    if (size && !this.closed) await this.io.draw({ name: "terminal.snapshot", data: { ...size, data: "" } });
    await this.drawUntil(time);
  }

  private covers(time: number) {
    return time < this.completeUntil;
  }

  private async load(query: Parameters<PlaybackIO["read"]>[0]) {
    const requestedAt = Date.now();
    this.page = await this.io.read(query);
    const last = this.page.frames.at(-1);
    this.drawn = 0;
    this.completeUntil = Math.max(last ? timeOf(last) : 0, this.page.more ? 0 : requestedAt);
    return this.page;
  }

  private async drawUntil(time: number) {
    for (const frames = this.page?.frames ?? []; !this.closed; this.drawn++) {
      const frame = frames[this.drawn];
      if (!frame || timeOf(frame) > time) return;
      const { reset, size, data = "", notice } = frame;
      this.notice = notice ?? this.notice;
      this.blank &&= !data;
      if (size && reset) await this.io.draw({ name: "terminal.snapshot", data: { ...size, data } });
      else if (size) await this.io.draw({ name: "terminal.size", data: size });
      if (data && !reset) await this.io.draw({ name: "terminal.output", data: { data } });
    }
  }
}
