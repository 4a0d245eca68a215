import type { SessionOptions } from "../../state/queries/useSessionOptions";
import { supportOf } from "./settings";

/** Each agent, and whether it can be chosen. In a sandbox an agent comes from the image, so any may be there. */
export function agentsOn(options: SessionOptions, runtime?: string): [string, boolean][] {
  return options.agents.map(([name, installed]) => [name, installed || options.isSandbox(runtime)]);
}

export function supportFor(options: SessionOptions, agent: string) {
  const info = options.infoOf(agent);
  return supportOf(info?.capabilities, info?.asks);
}

/** The chosen agent if it is still there, or else the default. A shell runs a prompt as a command, so it comes last. */
export function agentFor(options: SessionOptions, runtime: string | undefined, chosen: string | undefined): string {
  if (chosen && !options.known) return chosen;
  const usable = agentsOn(options, runtime).flatMap(([name, installed]) => (installed ? name : []));
  const requested = [chosen, options.defaultAgent].find((name) => name && usable.includes(name));
  return requested ?? usable.find((name) => name !== "shell") ?? "shell";
}

export interface Entrant {
  agent: string;
  model?: string;
}

/** A race starts as this agent against the next one that is there, or else against itself. */
export function defaultEntrants(chosen: Entrant, agents: [string, boolean][]): Entrant[] {
  const real = agents.flatMap(([agent, installed]) => (installed && agent !== "shell" ? [{ agent }] : []));
  const first = chosen.agent === "shell" ? (real[0] ?? chosen) : chosen;
  return [first, real.find(({ agent }) => agent !== first.agent) ?? { agent: first.agent }];
}
