import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Page } from "@playwright/test";
import type { Andon } from "../e2e/harness/andon";
import { focusTerminal, screen } from "../e2e/harness/page";
import { expect, test } from "../e2e/harness/test";
import { compare, interleave, percentile, report, scaled } from "./rows";

const echo = ["sh", "-c", "stty raw -echo; printf ready; exec cat"];
const frame = 1000 / 60;

/** Serves ttyd's page on a separate tmux server. It uses the DOM renderer, as Andon's page does. */
async function serveTtyd({ home, env }: Andon) {
  const tmux = ["-u", "-f", "/dev/null", "-S", join(home, "peer.tmux")];
  const options = ["-t", "rendererType=dom", "-t", "disableResizeOverlay=true"];
  const ttyd = spawn("ttyd", ["-i", "127.0.0.1", "-p", "0", "--writable", ...options, "tmux", ...tmux, "attach"], {
    env,
  });
  await once(ttyd, "spawn");
  execFileSync("tmux", [...tmux, "set", "-g", "status", "off", ";", "new-session", "-d", "--", ...echo], { env });
  let log = "";
  ttyd.stderr.on("data", (text) => (log += text));
  return {
    async url() {
      const port = () => log.match(/Listening on port: (\d+)/)?.[1];
      await expect.poll(port).toBeDefined();
      return `http://127.0.0.1:${port()}`;
    },
    close() {
      ttyd.kill();
      execFileSync("tmux", [...tmux, "kill-server"], { env });
    },
  };
}

/** Times each key from its event until the frame that shows its echo has been painted. */
async function keyTimer(page: Page, url: string) {
  await page.goto(url);
  await expect(screen(page)).toContainText("ready");
  await focusTerminal(page);
  const watch = await screen(page).evaluateHandle((rows) => {
    const letters = () => rows.textContent?.split("x").length ?? 0;
    const watch = { painted: Promise.resolve(0) };
    const time = ({ timeStamp }: Event) => {
      const before = letters();
      watch.painted = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (letters() <= before) return;
          observer.disconnect();
          // xterm.js changes its rows inside a frame, so the next task comes after that frame's paint.
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => resolve(performance.now() - timeStamp);
          port2.postMessage(null);
        });
        observer.observe(rows, { subtree: true, childList: true, characterData: true });
      });
    };
    addEventListener("keydown", time, true);
    return watch;
  });
  return async () => {
    // A key may come at any point of a frame.
    await delay(frame * (1 + Math.random()));
    await page.keyboard.press("x");
    return watch.evaluate(({ painted }) => painted);
  };
}

test("paint", async ({ andon, page, browser }) => {
  const { id } = await andon.start({ command: echo });
  const ttyd = await serveTtyd(andon);
  const peer = await browser.newPage();
  try {
    const typists = [
      await keyTimer(page, await andon.link(`/sessions?session=${id}`)),
      await keyTimer(peer, await ttyd.url()),
    ];
    const sides = await interleave(scaled(200), typists);
    const at = (rank: number) => sides.map((samples) => percentile(samples, rank));
    await report(compare("Key to paint, p50", " ms", at(50), 1.5), compare("Key to paint, p99", " ms", at(99), 2));
  } finally {
    await peer.close();
    ttyd.close();
  }
});
