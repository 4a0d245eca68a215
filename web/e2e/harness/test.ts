import type { RequestListener } from "node:http";
import { test as base, expect, type Page } from "@playwright/test";
import { Andon } from "./andon";
import { Model } from "./model";
import { listen } from "./servers";

interface Fixtures {
  /** A machine with no core yet. */
  machine: Andon;
  /** A machine whose core is up. */
  andon: Andon;
  /** Gives the machine real Pi, which talks to this scripted model. Ask for it before the core starts. */
  model: Model;
  serve(listener: RequestListener): ReturnType<typeof listen>;
}

export const test = base.extend<Fixtures>({
  async machine({ context }, use) {
    const errors: string[] = [];
    context.on("weberror", (error) => errors.push(String(error.error().stack)));
    context.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
    const machine = new Andon();
    await use(machine);
    await machine.close();
    expect(errors, "errors in the page").toEqual([]);
  },
  async andon({ machine }, use) {
    await machine.serve();
    await use(machine);
  },
  async model({ machine }, use) {
    const model = await Model.for(machine);
    await use(model);
    model.close();
  },
  async serve({ machine: _closesLater }, use) {
    const servers: Awaited<ReturnType<typeof listen>>[] = [];
    await use(async (listener) => {
      const server = await listen(listener);
      servers.push(server);
      return server;
    });
    for (const server of servers) server.close();
  },
});

export { audit } from "./audit";
export { expect };

export const rail = (page: Page) => page.getByRole("navigation", { name: "Sessions" });
export const card = (page: Page, name: string) => page.getByRole("region", { name });
export const changes = (page: Page) => page.getByRole("region", { name: "Changes" });
export const chat = (page: Page) => page.getByRole("region", { name: "Conversation" });
export const screen = (page: Page) => page.locator(".xterm-rows");

/** The terminal's rows as the page draws them. */
export async function rowsOn(page: Page): Promise<string[]> {
  const rows = await screen(page).locator("> div").allTextContents();
  return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd());
}

export async function focusTerminal(page: Page) {
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
}

export async function enterLine(page: Page, line: string) {
  await page.keyboard.type(line);
  await page.keyboard.press("Enter");
}

/** Collects each request that could change something, and each frame of a WebSocket that opens from now on. */
export function watchSent(page: Page): unknown[] {
  const sent: unknown[] = [];
  page.on("request", (request) => request.method() !== "GET" && sent.push(request.url()));
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(payload)));
  return sent;
}
