import { setTimeout as delay } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { Andon } from "../e2e/harness/andon";
import { rail } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import type { Session } from "../src/api/types";
import { compare, interleave, percentile, report, scaled } from "./rows";

const many = 1000;
const few = 50;
const changesInRound = 30;
const changeInterval = 33;

interface Round {
  /** The time from each frame to the next. */
  frames: number[];
  /** The CPU time of the page's main thread. */
  busy: number;
}

/** Opens the page on a core with no worker. Half of the sessions are queued, and half have ended. */
async function openRail(andon: Andon, page: Page, count: number) {
  await andon.serve({ flags: ["--no-worker"] });
  const ids: string[] = [];
  const add = async (n: number) => {
    const { id } = await andon.json<Session>("POST", "/sessions", { title: `Session ${n}` });
    if (n % 2) await andon.request("POST", `/sessions/${id}/stop`);
    else ids.push(id);
  };
  for (let n = 0; n < count; n += few) await Promise.all(Array.from({ length: few }, (_, more) => add(n + more)));
  await page.goto(await andon.link(`/sessions?session=${ids.pop()}`));
  await expect(rail(page)).toContainText(`Live · ${count / 2}`);

  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const busy = async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "ThreadTime")?.value ?? Number.NaN);
  };
  const list = rail(page).locator(".scroller");

  const round = async (stride: number, meanwhile: () => Promise<unknown>): Promise<Round> => {
    const before = await busy();
    const film = await list.evaluateHandle(recordFrames, stride);
    await meanwhile();
    const frames = await film.evaluate(({ stop }) => stop());
    return { frames, busy: (await busy()) - before };
  };
  // The newest sessions are in view. Each is stopped and resumed, so it moves from Live to Ended and back.
  const change = async () => {
    for (let n = 0; n < changesInRound; n++) {
      const path = `/sessions/${ids.at(-1 - (n >> 1))}/${n % 2 ? "resume" : "stop"}`;
      await Promise.all([andon.request("POST", path), delay(changeInterval)]);
    }
  };
  return { scroll: () => round(50, () => delay(1000)), change: () => round(0, change) };
}

/** Runs in the page. Records the time of each frame, and scrolls by `stride` pixels per frame, to the end and back. */
function recordFrames(list: HTMLElement, stride: number) {
  const frames: number[] = [];
  let last = 0;
  let next = 0;
  let step = stride;
  if (stride === 0) list.scrollTop = 0;
  const tick = () => {
    const now = performance.now();
    if (last) frames.push(now - last);
    last = now;
    if (step) {
      const top = list.scrollTop;
      list.scrollTop += step;
      if (list.scrollTop === top) step = -step;
    }
    next = requestAnimationFrame(tick);
  };
  next = requestAnimationFrame(tick);
  return {
    stop() {
      cancelAnimationFrame(next);
      return frames;
    },
  };
}

// Each queued session would show a spinner, and animating one page would take CPU time from the other.
test.use({ reducedMotion: "reduce" });

test("rail", async ({ machine, page, browser }) => {
  const small = new Andon();
  const peer = await browser.newPage();
  try {
    const rails = [await openRail(machine, page, many), await openRail(small, peer, few)];
    for (const [doing, name] of [
      ["scroll", "scrolling"],
      ["change", "statuses changing"],
    ] as const) {
      const sides = await interleave(
        scaled(5),
        rails.map((side) => side[doing]),
      );
      const frames = sides.map((rounds) => rounds.flatMap(({ frames }) => frames));
      const busy = sides.map((rounds, side) => rounds.reduce((sum, { busy }) => sum + busy, 0) / frames[side].length);
      await report(
        compare(
          `Rail of ${many} against ${few}, ${name}: a frame, p95`,
          " ms",
          frames.map((times) => percentile(times, 95)),
          1.5,
        ),
        compare("  the page's CPU for each frame", " ms", busy),
      );
    }
  } finally {
    await peer.close();
    await small.close();
  }
});
