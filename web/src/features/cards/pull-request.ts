import type { Session } from "../../api/types";

/** The address is whatever gh printed, so it is a link only if it leads to a web page. */
export function pullRequestLink({ landing }: Session): string | undefined {
  return landing?.url?.match(/^https?:\/\/\S+$/i)?.[0];
}
