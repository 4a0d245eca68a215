import type { Session } from "../../api/types";

/**
 * Returns the pull request's URL if it is an http or https one. The URL comes from the output of `gh`, so it is not
 * trusted.
 */
export function pullRequestLink({ landing }: Session): string | undefined {
  return landing?.url?.match(/^https?:\/\/\S+$/i)?.[0];
}
