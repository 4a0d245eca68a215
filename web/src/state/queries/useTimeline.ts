import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { readEvents } from "../../api/events";
import { readPages } from "../../api/pages";
import type { LogEvent } from "../../api/types";
import { checkpointsOf } from "../derived/checkpoints";
import { queryClient } from "./client";
import { timelineTypes } from "./invalidation";
import { sessionKey } from "./keys";

const noEvents: LogEvent[] = [];

/** Fetches a session's timeline events, oldest first, and its checkpoints. A refetch reads only the new events. */
export function useTimeline(id: string) {
  const queryKey = sessionKey("timeline", id);
  const { data, error } = useQuery({
    queryKey,
    async queryFn({ signal }) {
      let events = queryClient.getQueryData<LogEvent[]>(queryKey) ?? noEvents;
      const pages = readPages(
        (cursor) => readEvents(id, { cursor, type: timelineTypes }, signal),
        events.at(-1)?.cursor,
      );
      for await (const page of pages) {
        if (page.events.length > 0) events = events.concat(page.events);
      }
      return events;
    },
    structuralSharing: false,
  });
  const events = data ?? noEvents;
  const checkpoints = useMemo(() => checkpointsOf(events), [events]);
  return { events, checkpoints, loaded: data !== undefined, error };
}
