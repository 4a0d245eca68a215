import { useEffect } from "react";
import { useIntents } from "../../state/page/intents";
import type { Row } from "./rows";
import type { Review } from "./useReview";

/**
 * Scrolls to the file that the file tree or the Git status card requested. It unfolds and fetches
 * the file if needed.
 */
export function useRevealFile(
  { session, diff, folded, fold, requestedPaths, requestFile }: Review,
  rows: Row[],
  scrollTo: (index: number) => void,
) {
  const requested = useIntents(({ reveal }) => (reveal?.sessionId === session.id ? reveal.path : undefined));
  useEffect(() => {
    if (requested === undefined) return;
    if (folded.has(requested)) return fold([requested], false);
    const index = rows.findIndex(({ key }) => key === requested);
    const leftOut = index < 0 ? diff.files_omitted > 0 : rows[index]?.file?.omitted;
    if (leftOut && !requestedPaths.includes(requested)) requestFile(requested);
    if (index < 0) return;
    scrollTo(index);
    useIntents.setState({ reveal: undefined });
  });
}
