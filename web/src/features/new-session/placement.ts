import type { NewSession } from "../../api/types";
import type { SessionOptions } from "../../state/queries/useSessionOptions";

export interface PlacementDraft {
  runtime?: string;
  image?: string;
  offline?: boolean;
  labels?: Record<string, string>;
}

/** Where a session will run. A remembered choice may no longer be on offer. */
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
