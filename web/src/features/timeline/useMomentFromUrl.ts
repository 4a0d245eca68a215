import { useEffect, useLayoutEffect } from "react";
import { readEvents } from "../../api/events";
import { isPassing } from "../../api/problem";
import { momentOf } from "../../state/derived/checkpoints";
import { reportFailure } from "../../state/page/alerts";
import { pollInterval } from "../../state/queries/invalidation";
import { go, readMoment, useRoute, withParams } from "../../state/routing/route";
import { type Moment, stopTrailing, useShownMoment } from "../../state/routing/shown-moment";

/** Shows the moment that the address names, when a link or the Back button put it there. */
export function useAddress(sessionId: string) {
  const { at } = useRoute();
  useLayoutEffect(() => {
    const shown = useShownMoment.getState();
    if (at !== undefined && shown.sessionId === sessionId && shown.named === at) return;
    stopTrailing();
    useShownMoment.setState({}, true);
  }, [sessionId, at]);

  useEffect(() => {
    if (at === undefined || useShownMoment.getState().moment) return;
    const life = new AbortController();
    const look = () =>
      find(sessionId, at, life.signal).then(
        // The operator may have dragged to another moment meanwhile.
        (moment) =>
          life.signal.aborted ||
          useShownMoment.setState((shown) => (shown.moment ? shown : { sessionId, moment, named: at })),
        (error) => {
          if (life.signal.aborted) return;
          if (isPassing(error)) return void setTimeout(look, pollInterval);
          reportFailure("Could not open that moment", error);
          go(withParams({ at: undefined }), { replace: true });
        },
      );
    void look();
    return () => life.abort();
  }, [sessionId, at]);
}

async function find(id: string, at: string, signal: AbortSignal): Promise<Moment> {
  const named = readMoment(at);
  if (!named) throw new Error(`“${at}” is neither a time nor an event's number`);
  if ("time" in named) return named;
  for (let cursor: string | undefined, more = true; more; ) {
    const page = await readEvents(id, { cursor, reverse: true }, signal);
    const event = page.events.find(({ seq }) => seq <= named.seq);
    if (event) return momentOf(event);
    ({ cursor, more } = page);
  }
  throw new Error(`event ${at} is from before this session`);
}
