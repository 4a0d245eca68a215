import type { Offer } from "../../state/queries/useSessionOptions";
import { supportOf } from "./settings";

/** Each agent, and whether it can be chosen. In a sandbox an agent comes from the image, so any may be there. */
export function agentsOn(offer: Offer, runtime?: string): [string, boolean][] {
  return offer.agents.map(([name, installed]) => [name, installed || offer.isSandbox(runtime)]);
}

export function supportFor(offer: Offer, agent: string) {
  const info = offer.infoOf(agent);
  return supportOf(info?.capabilities, info?.asks);
}

/** The chosen agent if it is still there, or else the default. A shell runs a prompt as a command, so it comes last. */
export function agentFor(offer: Offer, runtime: string | undefined, chosen: string | undefined): string {
  if (chosen && !offer.known) return chosen;
  const usable = agentsOn(offer, runtime).flatMap(([name, installed]) => (installed ? name : []));
  const wanted = [chosen, offer.defaultAgent].find((name) => name && usable.includes(name));
  return wanted ?? usable.find((name) => name !== "shell") ?? "shell";
}

export interface Entrant {
  agent: string;
  model?: string;
}

/** A race starts as this agent against the next one that is there, or else against itself. */
export function firstEntrants(chosen: Entrant, agents: [string, boolean][]): Entrant[] {
  const real = agents.flatMap(([agent, installed]) => (installed && agent !== "shell" ? [{ agent }] : []));
  const first = chosen.agent === "shell" ? (real[0] ?? chosen) : chosen;
  return [first, real.find(({ agent }) => agent !== first.agent) ?? { agent: first.agent }];
}
