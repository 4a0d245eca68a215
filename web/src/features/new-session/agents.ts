import type { SessionOptions } from "../../state/queries/useSessionOptions";
import { supportOf } from "./settings";

/**
 * Returns each agent's name and whether it can be chosen. In a sandbox every agent can be chosen, because the sandbox's
 * image supplies the agent.
 */
export function agentsOn(options: SessionOptions, runtime?: string): [string, boolean][] {
  return options.agents.map(([name, installed]) => [name, installed || options.isSandbox(runtime)]);
}

export function supportFor(options: SessionOptions, agent: string) {
  const info = options.infoOf(agent);
  return supportOf(info?.capabilities, info?.asks);
}

/**
 * Returns the chosen agent if it is still available, or else the default. The shell is the last resort, because it
 * would run the prompt as a command.
 */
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

/** Returns a race's initial entrants: the chosen agent and another installed one, or else the chosen agent twice. */
export function defaultEntrants(chosen: Entrant, agents: [string, boolean][]): Entrant[] {
  const real = agents.flatMap(([agent, installed]) => (installed && agent !== "shell" ? [{ agent }] : []));
  const first = chosen.agent === "shell" ? (real[0] ?? chosen) : chosen;
  return [first, real.find(({ agent }) => agent !== first.agent) ?? { agent: first.agent }];
}
