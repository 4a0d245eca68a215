import { useEffect, useLayoutEffect } from "react";
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import { isPassing } from "../../api/problem";
import { type Moment, momentOf } from "../../state/derived/moment";
import { reportFailure } from "../../state/page/alerts";
import { pollInterval } from "../../state/queries/client";
import { withParams } from "../../state/routing/links";
import { go, readMoment, useRoute } from "../../state/routing/route";
import { stopTrailing, useShownMoment } from "../../state/routing/shown-moment";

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
    const resolve = async () => {
      try {
        const moment = await find(sessionId, at, life.signal);
        if (life.signal.aborted) return;
        // The user may have dragged to another moment in the meantime.
        useShownMoment.setState((shown) => (shown.moment ? shown : { sessionId, moment, named: at }));
      } catch (error) {
        if (life.signal.aborted) return;
        if (isPassing(error)) {
          setTimeout(resolve, pollInterval);
          return;
        }
        reportFailure("Could not open that moment", error);
        go(withParams({ at: undefined }), { replace: true });
      }
    };
    void resolve();
    return () => life.abort();
  }, [sessionId, at]);
}

async function find(id: string, at: string, signal: AbortSignal): Promise<Moment> {
  const named = readMoment(at);
  if (!named) throw new Error(`“${at}” is neither a time nor an event's number`);
  if ("time" in named) return named;
  for await (const page of readPages((cursor) => readEvents(id, { cursor, reverse: true }, signal))) {
    const event = page.events.find(({ seq }) => seq <= named.seq);
    if (event) return momentOf(event);
  }
  throw new Error(`event ${at} is from before this session`);
}
