import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { type Andon, binaries } from "./andon";

/** What the model does with one request; see e2e/fakes/model. */
export interface Reply {
  status?: number;
  error?: string;
  thinking?: string;
  text?: string[];
  /** Stops after the text until it is released, and then sends the rest. */
  hold?: boolean;
  rest?: string[];
  tools?: { name: string; input: object }[];
  usage?: { input: number; output: number };
}

export const say = (...text: string[]): Reply => ({ text });
export const run = (command: string): Reply => ({ tools: [{ name: "bash", input: { command } }] });

/** The scripted model, on loopback. */
export class Model {
  private constructor(
    private readonly server: ChildProcess,
    private readonly url: string,
  ) {}

  /** Starts the model, and configures the real Pi agent on the machine to use it. */
  static async for(machine: Andon): Promise<Model> {
    const agents = execFileSync(join(import.meta.dirname, "../../../scripts/agents"), ["pi"], { encoding: "utf8" });
    const PATH = agents.trim() + delimiter + machine.env.PATH;
    const server = spawn(binaries.model, ["-pi-home", machine.home], { env: {} });
    await once(server, "spawn");
    const url = String(await once(server.stdout, "data")).trim();
    // As a proxy, the model refuses every connection, so Pi's update checks never leave the machine.
    Object.assign(machine.env, { PATH, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" });
    return new Model(server, url);
  }

  script(...replies: Reply[]) {
    return this.call("POST", "/script", replies);
  }

  /** Waits for a reply that has `hold` set, and lets it continue. */
  release() {
    return this.call("POST", "/release");
  }

  /** Returns the conversation that the model received in its last request. */
  async lastConversation(): Promise<string> {
    const requests: { messages: { text: string }[] }[] = await this.call("GET", "/requests");
    return (requests.at(-1)?.messages ?? []).map(({ text }) => text).join("\n");
  }

  close() {
    this.server.stdin?.end();
  }

  private async call(method: string, path: string, body?: object) {
    const response = await fetch(this.url + path, { method, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }
}
