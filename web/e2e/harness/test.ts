import type { RequestListener } from "node:http";
import { test as base, expect } from "@playwright/test";
import { Andon } from "./andon";
import { Model } from "./model";
import { listen } from "./servers";

interface Fixtures {
  /** A machine with no core yet. */
  machine: Andon;
  /** A machine whose core is up. */
  andon: Andon;
  /** A scripted model, with the real Pi agent configured to use it. Request this fixture before the core starts. */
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
