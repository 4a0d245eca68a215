import { checkpointAt } from "../../state/derived/checkpoints";
import { useTimeline } from "../../state/queries/useTimeline";
import { useParam } from "../../state/routing/route";
import { useIsPast, useMoment } from "../../state/routing/shown-moment";
import type { Range } from "./range";

/**
 * Returns the range in the URL (`urlRange`) and the range to show. When the past is shown, a range with no end ends at the
 * checkpoint of that moment.
 */
export function useRange(sessionId: string) {
  const { events, checkpoints, loaded } = useTimeline(sessionId);
  const urlRange: Range = { from: useParam("from"), to: useParam("to") };
  const past = useIsPast();
  const checkpointThen = useMoment(sessionId, (moment) => checkpointAt(events, moment) ?? null);
  const range = (): Range | "unknown" | "unsaved" => {
    if (!past || urlRange.to) return urlRange;
    if (!loaded || checkpointThen === undefined) return "unknown";
    return checkpointThen ? { ...urlRange, to: checkpointThen } : "unsaved";
  };
  return { urlRange, range: range(), checkpoints, past };
}
