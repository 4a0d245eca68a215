import { expect, test, vi } from "vitest";
import { noAnswerError } from "../../api/problem";
import type { PlaybackFrame } from "../../api/types";
import { Playhead } from "./playhead";

const size = { cols: 80, rows: 24 };
const second = (n: number) => n * 1000;
const stamp = (n: number) => new Date(second(n)).toISOString();
const upTo = (n: number) => Array.from({ length: n + 1 }, (_, index) => `${index};`).join("");

/** Returns a fake recording that prints each second's number up to 100, in pages of ten seconds. */
function recording() {
  const fake = { shown: "", reads: [] as string[], down: false };
  const from = (first: number, frames: PlaybackFrame[]) => {
    const end = Math.min(first + 10, 101);
    for (let n = first; n < end; n++) frames.push({ time: stamp(n), data: `${n};` });
    return { frames, cursor: String(end), more: end < 101 };
  };
  const playhead = new Playhead({
    async read(query) {
      fake.reads.push("at" in query ? "seek" : "next");
      if (fake.down) throw noAnswerError();
      if ("cursor" in query) return from(Number(query.cursor), []);
      const n = Math.floor(Date.parse(query.at) / 1000);
      return from(n + 1, [{ time: stamp(n), reset: true, size, data: upTo(n) }]);
    },
    draw(frame) {
      if (frame.name === "terminal.snapshot") fake.shown = frame.data.data;
      if (frame.name === "terminal.output") fake.shown += frame.data.data;
    },
  });
  return { fake, playhead };
}

test("playing reads each page once, and only a jump seeks", async () => {
  const { fake, playhead } = recording();
  for (const n of [...Array(25).keys(), 90, 3]) {
    await playhead.show(second(n) + 500);
    expect(fake.shown).toBe(upTo(n));
  }
  expect(fake.reads).toEqual(["seek", "next", "next", "next", "seek", "seek"]);
  expect(playhead.nextChange(second(3) + 500)).toBe(second(4));
});

test("a quick drag asks for its first moment and its last, and none between", async () => {
  const { fake, playhead } = recording();
  await Promise.all([90, 70, 50, 30].map((n) => playhead.show(second(n))));
  expect(fake.shown).toBe(upTo(30));
  expect(fake.reads).toEqual(["seek", "seek"]);
});

test("playback retries while the core is unreachable", async () => {
  vi.useFakeTimers();
  const { fake, playhead } = recording();
  fake.down = true;
  const shown = playhead.show(second(5));
  await vi.advanceTimersByTimeAsync(1);
  expect(playhead.state.getState().problem?.code).toBe("no_answer");
  fake.down = false;
  await vi.runAllTimersAsync();
  await shown;
  vi.useRealTimers();
  expect([fake.shown, playhead.state.getState().problem]).toEqual([upTo(5), undefined]);
});
