import type { Offer } from "../../state/offer";
import { supportOf } from "./SettingsFields";

/** Each agent, and whether it can be chosen. In a sandbox an agent comes from the image, so any may be there. */
export function agentsOn(offer: Offer, runtime?: string): [string, boolean][] {
  return offer.agents.map(([name, installed]) => [name, installed || offer.isSandbox(runtime)]);
}

export function supportFor(offer: Offer, agent: string) {
  const info = offer.infoOf(agent);
  return supportOf(info?.capabilities, info?.asks);
}
