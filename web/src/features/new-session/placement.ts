import type { NewSession } from "../../api/types";
import type { SessionOptions } from "../../state/queries/useSessionOptions";

export interface PlacementDraft {
  runtime?: string;
  image?: string;
  offline?: boolean;
  labels?: Record<string, string>;
}

/**
 * Returns the request's fields for where a session runs. A remembered runtime that is no longer
 * available is dropped.
 */
export function placementOf(draft: PlacementDraft, options: SessionOptions): Pick<NewSession, keyof PlacementDraft> {
  const { runtimes, known } = options;
  const kept = draft.runtime && (!known || runtimes.includes(draft.runtime)) ? draft.runtime : undefined;
  const runtime = kept ?? (runtimes.includes("tmux") ? undefined : runtimes[0]);
  const labels = Object.entries(draft.labels ?? {}).filter(([, value]) => value !== "");
  return {
    runtime,
    labels: labels.length > 0 ? Object.fromEntries(labels) : undefined,
    ...(options.isSandbox(runtime) && { image: draft.image?.trim() || undefined, offline: draft.offline }),
  };
}
