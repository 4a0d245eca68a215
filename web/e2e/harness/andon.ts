import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import type { EventPage, LogEvent, NewSession, Session } from "../../src/api/types";

const binary = (variable: string, name: string) =>
  resolve(process.env[variable] || join(import.meta.dirname, "../../../bin", name));

export const binaries = {
  andon: binary("ANDON_BIN", "andon"),
  /** Andon with two stand-in runtimes, "polled" and "readonly". */
  standin: binary("ANDON_STANDIN", "andon-standin"),
  /** A scripted terminal program, the stand-in for an agent. */
  puppet: binary("ANDON_PUPPET", "puppet"),
  /** A fake ACP agent, which treats each line of a prompt as a command. */
  acp: binary("ANDON_ACP_STANDIN", "acpstandin"),
  model: binary("ANDON_MODEL", "scripted-model"),
};

/** One user's machine: a home, a data folder, a repository, and a core of their own. */
export class Andon {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "andon-")));
  readonly data = join(this.home, "data");
  readonly repo = join(this.home, "shop");
  readonly configFile = join(this.home, ".config/andon/config.toml");
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: process.env.PATH ?? "",
    SHELL: "/bin/sh",
    LANG: "C.UTF-8",
    BROWSER: "true",
    ANDON_DATA: this.data,
  };
  private server?: ChildProcess;

  constructor() {
    write(join(this.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
    write(join(this.repo, "README.md"), "# Shop\n");
    this.git(this.repo, "init", "-q", "-b", "main");
    this.commit(this.repo);
  }

  get core(): { url: string; token: string; pid: number } {
    return JSON.parse(readFileSync(join(this.data, "core.json"), "utf8"));
  }

  git(folder: string, ...args: string[]): string {
    return execFileSync("git", args, { cwd: folder, env: this.env, encoding: "utf8" });
  }

  commit(folder: string) {
    this.git(folder, "add", "-A");
    this.git(folder, "commit", "-q", "-m", "Work");
  }

  /** Runs the andon command in the repository, and returns its stdout and stderr. */
  async run(...args: string[]): Promise<string> {
    const { stdout, stderr } = await promisify(execFile)(binaries.andon, args, { cwd: this.repo, env: this.env });
    return stdout + stderr;
  }

  async serve({ program = binaries.andon, flags = [] as string[] } = {}) {
    const server = spawn(program, ["serve", "--listen", "127.0.0.1:0", ...flags], { cwd: this.repo, env: this.env });
    this.server = server;
    let output = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (output += text));
    const listening = () => existsSync(join(this.data, "core.json")) && this.core.pid === server.pid;
    await expect.poll(() => listening() || server.exitCode !== null, { intervals: [20] }).toBe(true);
    expect(server.exitCode, output).toBeNull();
  }

  /** Ends the core as kill -9 does. */
  async kill() {
    const { url, pid } = this.core;
    process.kill(pid, "SIGKILL");
    await expect.poll(() => isHealthy(url)).toBe(false);
  }

  async request(method: string, path: string, body?: object): Promise<Response> {
    const { url, token } = this.core;
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      "Idempotency-Key": randomUUID(),
    };
    const response = await fetch(`${url}/api${path}`, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response;
  }

  async json<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    return (await this.request(method, path, body)).json() as Answer;
  }

  async sessions(): Promise<Session[]> {
    return (await this.json<{ sessions: Session[] }>("GET", "/sessions")).sessions;
  }

  async session(id: string): Promise<Session> {
    return (await this.json<{ session: Session }>("GET", `/sessions/${id}`)).session;
  }

  /** Creates a session, and waits until it runs or has ended. */
  async start(request: NewSession = {}): Promise<Session & { path: string }> {
    const { id } = await this.json<Session>("POST", "/sessions", request);
    const status = async () => (await this.session(id)).status;
    await expect.poll(status, { intervals: [30] }).not.toMatch(/queued|starting/);
    const session = await this.session(id);
    return { ...session, path: session.worktree?.path ?? session.repo };
  }

  /** Starts the puppet, which records every byte that it receives. */
  async puppet(flags: string[] = [], request: NewSession = {}) {
    const file = join(this.home, randomUUID());
    const session = await this.start({ command: [binaries.puppet, "-record", file, ...flags], ...request });
    await expect.poll(() => this.recording(session.id), { intervals: [30] }).toContain("ready");
    return { ...session, received: () => readFileSync(file, "utf8") };
  }

  /** Starts the ACP stand-in. */
  async standin(request: NewSession) {
    write(this.configFile, `[agents.standin]\ncommand = [${JSON.stringify(binaries.acp)}]\nprotocol = "acp"\n`);
    if (!this.server) await this.serve();
    return this.start({ agent: "standin", ...request });
  }

  async recording(id: string): Promise<string> {
    return (await this.request("GET", `/sessions/${id}/recording?format=raw`)).text();
  }

  async events(id: string, type = ""): Promise<LogEvent[]> {
    return (await this.json<EventPage>("GET", `/sessions/${id}/events?${type && `type=${type}`}`)).events;
  }

  /** Runs a tmux command on the session's tmux server, and returns its output. */
  tmux(id: string, ...args: string[]): string {
    const socket = join(this.data, "run", `${id}.tmux`);
    return execFileSync("tmux", ["-u", "-S", socket, ...args], { env: this.env, encoding: "utf8" });
  }

  /** Returns a link that signs a browser in. The origin may be that of a proxy or of another host. */
  async link(path: string, origin = this.core.url): Promise<string> {
    const { code } = await this.json<{ code: string }>("POST", "/auth/codes");
    return `${origin}${path}#code=${code}`;
  }

  async close() {
    if (existsSync(this.data)) {
      const up = existsSync(join(this.data, "core.json")) && (await isHealthy(this.core.url));
      if (!up) await this.serve();
      const hasWorker = !this.server?.spawnargs.includes("--no-worker");
      const live = (await this.sessions()).filter(({ status }) => hasWorker && status !== "ended");
      await Promise.all(live.map(({ id }) => this.request("POST", `/sessions/${id}/stop`)));
      const exited = this.server?.pid === this.core.pid && once(this.server, "exit");
      await this.run("shutdown");
      await exited;
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function write(path: string, content: string | Uint8Array) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function isHealthy(url: string): Promise<boolean> {
  return fetch(`${url}/api/health`).then(
    ({ ok }) => ok,
    () => false,
  );
}
