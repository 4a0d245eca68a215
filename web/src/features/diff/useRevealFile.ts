import { useEffect } from "react";
import { useIntents } from "../../state/page/intents";
import type { Row } from "./rows";
import type { Review } from "./useReview";

/** Goes to the file that the tree or Git status asks for. It is unfolded and fetched first, if need be. */
export function useReveal(
  { session, diff, folded, fold, asked, ask }: Review,
  rows: Row[],
  scrollTo: (index: number) => void,
) {
  const wanted = useIntents(({ reveal }) => (reveal?.sessionId === session.id ? reveal.path : undefined));
  useEffect(() => {
    if (wanted === undefined) return;
    if (folded.has(wanted)) return fold([wanted], false);
    const index = rows.findIndex(({ key }) => key === wanted);
    const leftOut = index < 0 ? diff.files_omitted > 0 : rows[index]?.file?.omitted;
    if (leftOut && !asked.includes(wanted)) ask(wanted);
    if (index < 0) return;
    scrollTo(index);
    useIntents.setState({ reveal: undefined });
  });
}
