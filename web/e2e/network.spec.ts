import { once } from "node:events";
import { readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Andon, write } from "./harness/andon";
import { enterLine, focusTerminal, rail, screen } from "./harness/page";
import { proxyTo } from "./harness/servers";
import { expect, test } from "./harness/test";

test("500 characters cross a slow proxy that loses a reply, in order and once", async ({ andon, page, serve }) => {
  const puppet = await andon.puppet();
  let inputs = 0;
  const proxy = await serve(
    proxyTo(() => andon.core.url, {
      before: () => delay(Math.random() * 50),
      losesReply: ({ url }) => Boolean(url?.endsWith("/input")) && ++inputs === 3,
    }),
  );
  await page.goto(await andon.link(`/sessions/${puppet.id}/term`, proxy.url));
  await expect(screen(page)).toContainText("ready");
  await focusTerminal(page);

  const text = Array.from({ length: 125 }, (_, n) => `${String(n).padStart(3, "0")};`).join("");
  await enterLine(page, text);
  await expect.poll(puppet.received).toBe(`${text}\r`);
  expect(inputs).toBeGreaterThan(3);
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a brief 502 shows, drops what is typed, and the page recovers by itself", async ({ andon, page, serve }) => {
  const puppet = await andon.puppet(["-echo"]);
  let down = false;
  const proxy = await serve(
    proxyTo(() => andon.core.url, { before: (_, reply) => down && reply.writeHead(502).end() }),
  );
  await page.goto(await andon.link(`/sessions?session=${puppet.id}`, proxy.url));
  await expect(screen(page)).toContainText("ready");
  await focusTerminal(page);

  down = true;
  proxy.cut();
  await expect(page.getByRole("alert").filter({ hasText: "Reconnecting" })).toContainText("502");
  await page.keyboard.type("lost");
  await expect(page.getByText("Your input was not sent")).toBeVisible();
  await andon.start({ title: "Made meanwhile" });

  down = false;
  await expect(rail(page)).toContainText("Made meanwhile");
  await page.keyboard.type("kept");
  await expect(screen(page)).toContainText("kept");
  expect(puppet.received()).toBe("kept");
});

test("a stream that falls silent counts as disconnected", async ({ andon, page, serve }) => {
  let silent = true;
  const proxy = await serve(
    proxyTo(() => andon.core.url, {
      async before({ headers }, reply) {
        if (!silent || headers.accept !== "text/event-stream") return;
        reply.writeHead(200, { "Content-Type": "text/event-stream" }).write(": hello\n\n");
        await once(reply, "close");
        reply.end();
      },
    }),
  );
  await page.clock.install();
  await page.goto(await andon.link("/sessions", proxy.url));
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 16_000));
  await expect(page.getByText("Disconnected", { exact: true })).toBeVisible();
  silent = false;
  await page.clock.resume();
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
});

test("a cursor of another log makes the page reload the sessions", async ({ andon, page, serve }) => {
  let stale = false;
  const proxy = await serve(
    proxyTo(() => andon.core.url, {
      before(incoming) {
        if (!stale || !incoming.url?.startsWith("/api/events")) return;
        stale = false;
        incoming.url = `/api/events?cursor=${foreign}`;
      },
    }),
  );
  const other = new Andon();
  await other.serve();
  const { cursor: foreign } = await other.json<{ cursor: string }>("GET", "/sessions").finally(() => other.close());
  await page.goto(await andon.link("/sessions?view=table", proxy.url));
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();

  const relisted = page.waitForResponse("**/api/sessions");
  stale = true;
  proxy.cut();
  await relisted;
  await andon.start({ title: "After the resync" });
  await expect(page.getByRole("table")).toContainText("After the resync");
});

test("eight tabs all load, take keys and stay current", async ({ andon, context }) => {
  const puppets = await Promise.all(Array.from({ length: 8 }, () => andon.puppet(["-echo"])));
  const tabs = [];
  for (const { id } of puppets) {
    const tab = await context.newPage();
    await tab.goto(await andon.link(`/sessions/${id}/term`));
    await expect(screen(tab)).toContainText("ready");
    tabs.push(tab);
  }
  await focusTerminal(tabs[7]);
  await tabs[7].keyboard.type("last");
  await expect(screen(tabs[7])).toContainText("last");

  await expect(tabs[0].getByText("delayed")).toBeVisible();
  await andon.request("POST", `/sessions/${puppets[0].id}/input`, { keys: "unattended" });
  await expect(screen(tabs[0])).toContainText("unattended");
  await focusTerminal(tabs[0]);
  await tabs[0].keyboard.type(" first");
  await expect(screen(tabs[0])).toContainText("unattended first");
  await expect(tabs[0].getByText("delayed")).toBeHidden();
});

test("a hidden tab closes its stream, keeps its badge current, and catches up", async ({ andon, page }) => {
  const watched = await andon.puppet(["-echo"]);
  const streams = new Set<unknown>();
  page.on("request", (request) => request.headers().accept === "text/event-stream" && streams.add(request));
  page.on("requestfailed", (request) => streams.delete(request));
  // Headless Chromium never hides a tab, so the page is told that it has.
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await page.goto(await andon.link(`/sessions?session=${watched.id}`));
  await expect(screen(page)).toContainText("ready");
  await expect.poll(() => streams.size).toBe(1);

  await setHidden(true);
  await expect.poll(() => streams.size).toBe(0);
  await andon.request("POST", `/sessions/${watched.id}/input`, { keys: "meanwhile" });
  await andon.start({ command: ["true"] });
  await expect(page).toHaveTitle(/^\(1\)/);
  await setHidden(false);
  await expect(screen(page)).toContainText("meanwhile");
});

test("a write that the core could not store shows its cause", async ({ andon, page, serve }) => {
  const puppet = await andon.puppet();
  // The proxy stands in for a core whose disk is full.
  const problem = { status: 507, code: "storage_full", detail: "the disk is full", hint: "free some space" };
  const proxy = await serve(
    proxyTo(() => andon.core.url, {
      before({ method, url }, reply) {
        if (method !== "POST" || !url?.startsWith("/api/sessions")) return;
        reply.writeHead(507, { "Content-Type": "application/problem+json" }).end(JSON.stringify(problem));
      },
    }),
  );
  const cause = (title: string) => page.getByRole("alert").filter({ hasText: title });
  await page.goto(await andon.link(`/sessions?session=${puppet.id}`, proxy.url));
  await expect(screen(page)).toContainText("ready");

  await focusTerminal(page);
  await page.keyboard.type("x");
  await expect(cause("Your input was not sent")).toContainText("the disk is full");
  await page.getByRole("button", { name: "Interrupt" }).click();
  await expect(cause("Could not interrupt")).toContainText("the disk is full free some space");
  await page.getByRole("button", { name: "New" }).click();
  await page.getByRole("button", { name: "Start" }).click();
  await expect(cause("did not start")).toContainText("the disk is full");
});

test("hosted on another origin, the page finds its core in config.json", async ({ machine, page, serve }) => {
  const dist = join(import.meta.dirname, "../dist");
  const types: Record<string, string> = { ".js": "text/javascript", ".css": "text/css", ".json": "application/json" };
  const host = await serve(({ url = "/" }, reply) => {
    reply.setHeader("Content-Type", types[extname(url)] ?? "text/html");
    if (url === "/config.json") return reply.end(JSON.stringify({ core: machine.core.url }));
    reply.end(readFileSync(join(dist, url.startsWith("/assets/") ? url : "index.html")));
  });
  write(machine.configFile, `allowed_origins = ["${host.url}"]\n`);
  await machine.serve();
  const puppet = await machine.puppet(["-echo"]);

  await page.goto(await machine.link(`/sessions?session=${puppet.id}`, host.url));
  await expect(screen(page)).toContainText("ready");
  await focusTerminal(page);
  await page.keyboard.type("from afar");
  await expect(screen(page)).toContainText("from afar");
});
