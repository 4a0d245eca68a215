import { join } from "node:path";
import type { CDPSession } from "@playwright/test";
import { write } from "../e2e/harness/andon";
import { rail } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import { compare, percentile, report, scaled } from "./rows";

/** The page caches fewer chats and terminals than this, so every switch creates one and drops one. */
const ofEachKind = 10;
const lap = 2 * ofEachKind;

async function measureMemory(devtools: CDPSession) {
  // Some objects are freed only after others have been, so collect several times.
  for (let pass = 0; pass < 3; pass++) await devtools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await devtools.send("Runtime.getHeapUsage");
  const { nodes, jsEventListeners } = await devtools.send("Memory.getDOMCounters");
  return { heap: usedSize / 2 ** 20, nodes, listeners: jsEventListeners };
}

/** Runs in the page. Presses J repeatedly, and times each switch until the new session's text is shown. */
async function switchSessions(count: number) {
  const text = (selector: string) => document.querySelector(selector)?.textContent ?? "";
  const times: number[] = [];
  for (let n = 0; n < count; n++) {
    const left = text("main h2");
    const began = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", code: "KeyJ", bubbles: true }));
    const arrived = () => text("main h2") !== left && text(".xterm-rows, .chat-canvas").includes(`${text("main h2")}.`);
    do await new Promise(requestAnimationFrame);
    while (!arrived());
    times.push(performance.now() - began);
  }
  return times;
}

test("memory", async ({ machine, page }) => {
  for (let n = 0; n < ofEachKind; n++) {
    const sessions = [
      await machine.standin({ title: `Chat ${n}`, prompt: `chatter 30\nsay Chat ${n}.` }),
      await machine.start({ title: `Shell ${n}`, command: ["sh", "-c", `seq 1000; echo Shell ${n}.; cat`] }),
    ];
    for (const { path } of sessions) write(join(path, `notes-${n}.txt`), "A note\n");
  }
  await page.goto(await machine.link("/sessions"));
  await expect(rail(page)).toContainText(`Live · ${lap}`);
  await expect.poll(async () => (await machine.sessions()).filter(({ finished }) => finished)).toHaveLength(ofEachKind);

  // Switch in whole laps, so that both measurements have the same session shown and the same sessions cached.
  const go = async (laps: number) => {
    const times = await page.evaluate(switchSessions, laps * lap);
    await page.waitForFunction(() => document.querySelector(".timeline-bar") && document.querySelector(".card-file"));
    return times;
  };
  const devtools = await page.context().newCDPSession(page);
  await go(5);
  const early = await measureMemory(devtools);
  const times = await go(scaled(500 / lap));
  const late = await measureMemory(devtools);
  await report(
    compare(`After ${times.length} switches against before: heap`, " MiB", [late.heap, early.heap], 1.2),
    compare("The same: DOM nodes", "", [late.nodes, early.nodes], 1.2),
    compare("The same: listeners", "", [late.listeners, early.listeners], 1.2),
    { name: "  a switch, until its text shows, p50", andon: `${percentile(times, 50).toFixed(0)} ms` },
  );
});
