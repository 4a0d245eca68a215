import type { Session } from "../../api/types";

/** Returns the pull request's URL if it is an http or https one. It is whatever gh printed, so it is not trusted. */
export function pullRequestLink({ landing }: Session): string | undefined {
  return landing?.url?.match(/^https?:\/\/\S+$/i)?.[0];
}
