import { useEffect, useLayoutEffect } from "react";
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import { isTransient } from "../../api/problem";
import { type Moment, momentOf } from "../../state/derived/moment";
import { reportFailure } from "../../state/page/alerts";
import { pollInterval } from "../../state/queries/client";
import { withParams } from "../../state/routing/links";
import { navigateTo, parseMoment, useRoute } from "../../state/routing/route";
import { cancelUrlUpdate, useShownMoment } from "../../state/routing/shown-moment";

/** Shows the moment in the URL, when a link or the Back button has changed it. */
export function useMomentFromUrl(sessionId: string) {
  const { at } = useRoute();
  useLayoutEffect(() => {
    const shown = useShownMoment.getState();
    if (at !== undefined && shown.sessionId === sessionId && shown.inUrl === at) return;
    cancelUrlUpdate();
    useShownMoment.setState({}, true);
  }, [sessionId, at]);

  useEffect(() => {
    if (at === undefined || useShownMoment.getState().moment) return;
    const lifetime = new AbortController();
    const resolve = async () => {
      try {
        const moment = await findMoment(sessionId, at, lifetime.signal);
        if (lifetime.signal.aborted) return;
        // The user may have dragged to another moment in the meantime.
        useShownMoment.setState((shown) => (shown.moment ? shown : { sessionId, moment, inUrl: at }));
      } catch (error) {
        if (lifetime.signal.aborted) return;
        if (isTransient(error)) {
          setTimeout(resolve, pollInterval);
          return;
        }
        reportFailure("Could not open that moment", error);
        navigateTo(withParams({ at: undefined }), { replace: true });
      }
    };
    void resolve();
    return () => lifetime.abort();
  }, [sessionId, at]);
}

async function findMoment(id: string, at: string, signal: AbortSignal): Promise<Moment> {
  const inUrl = parseMoment(at);
  if (!inUrl) throw new Error(`“${at}” is neither a time nor an event's number`);
  if ("time" in inUrl) return inUrl;
  for await (const page of readPages((cursor) => readEvents(id, { cursor, reverse: true }, signal))) {
    const event = page.events.find(({ seq }) => seq <= inUrl.seq);
    if (event) return momentOf(event);
  }
  throw new Error(`event ${at} is from before this session`);
}
