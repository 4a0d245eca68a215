import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { type Andon, binaries, write } from "./andon";

const binaryPath = (variable: string, name: string) =>
  resolve(process.env[variable] || join(dirname(binaries.andon), name));

export interface NewBead {
  id: string;
  title: string;
  description?: string;
  priority?: number;
  labels?: string[];
  status?: string;
  assignee?: string;
  blockedBy?: string[];
}

/**
 * Sets up a fake bd and a fake ACP agent, creates these beads in the repo, and starts the core. Returns a function that
 * runs bd as the user.
 */
export async function serveBeads(machine: Andon, beads: NewBead[], { check = "", config = "" } = {}) {
  const bin = join(machine.home, "bin");
  mkdirSync(bin);
  symlinkSync(binaryPath("ANDON_BD_STANDIN", "bd-standin"), join(bin, "bd"));
  machine.env.PATH = bin + delimiter + machine.env.PATH;
  const bd = (...args: string[]) =>
    execFileSync(join(bin, "bd"), args, { cwd: machine.repo, env: machine.env, encoding: "utf8" });

  const lines = beads.map(({ blockedBy = [], ...bead }) => {
    const dependencies = blockedBy.map((id) => ({ issue_id: bead.id, depends_on_id: id, type: "blocks" }));
    return JSON.stringify({ priority: 2, status: "open", issue_type: "task", ...bead, dependencies });
  });
  write(join(machine.home, "beads.jsonl"), `${lines.join("\n")}\n`);
  bd("init", "-p", "shop", "--stealth");
  bd("import", join(machine.home, "beads.jsonl"));

  const agent = JSON.stringify(binaryPath("ANDON_ACP_STANDIN", "acpstandin"));
  const repo = check && `[[repos]]\npath = ${JSON.stringify(machine.repo)}\ncheck = ${JSON.stringify(check)}\n`;
  write(machine.configFile, `[agents.standin]\ncommand = [${agent}]\nprotocol = "acp"\n${repo}${config}`);
  await machine.serve();
  return bd;
}
