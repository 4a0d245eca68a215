import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { readEvents } from "../../api/events";
import { type LogEntry, toLogEntries } from "../../state/events/log-entries";
import { sessionKey } from "../../state/queries/keys";
import { hasText } from "./search";

/** A search keeps loading pages until it has this many matches, or has read the whole log. */
const enoughMatches = 100;

function readPage(id: string, type: string, cursor: string | undefined, signal: AbortSignal) {
  return readEvents(id, { cursor, reverse: true, limit: 500, type: type ? [type] : undefined }, signal);
}

/**
 * Loads a session's log entries a page at a time, newest first. With `text`, it returns only the
 * entries that match.
 */
export function useLog(id: string, text: string, type: string) {
  const all = useAllEntries(id, type, text === "");
  const found = useSearch(id, text.toLowerCase(), type);
  return text ? found : all;
}

function useAllEntries(id: string, type: string, enabled: boolean) {
  const { data, error, hasNextPage, isFetchingNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: sessionKey("log", id, type),
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam, signal }) => readPage(id, type, pageParam, signal),
    getNextPageParam: (page) => (page.more ? page.cursor : undefined),
    placeholderData: keepPreviousData,
    enabled,
  });
  const entries = useMemo(() => data && toLogEntries(data.pages.flatMap((page) => page.events)), [data]);
  return { entries, error, more: hasNextPage, loadingMore: isFetchingNextPage, loadMore: fetchNextPage };
}

/**
 * Searches in the browser, because the core does not know the wording of the rows. Old events are searched once and
 * only the matches are kept. New events come from the log's newest page.
 */
function useSearch(id: string, text: string, type: string) {
  const past = useInfiniteQuery({
    queryKey: ["log-search", id, type, text],
    initialPageParam: undefined as string | undefined,
    async queryFn({ pageParam, signal }) {
      const { events, cursor, more } = await readPage(id, type, pageParam, signal);
      const matches = toLogEntries(events).filter((entry) => hasText(entry, text));
      return { matches, newest: events[0]?.seq ?? 0, cursor, more };
    },
    getNextPageParam: (page) => (page.more ? page.cursor : undefined),
    staleTime: Infinity,
    gcTime: 0,
    enabled: text !== "",
  });
  const { data: latest } = useQuery({
    queryKey: sessionKey("log", id, type, "latest"),
    queryFn: ({ signal }) => readPage(id, type, undefined, signal),
    enabled: text !== "",
  });

  const searchedTo = past.data?.pages[0]?.newest;
  const entries = useMemo((): LogEntry[] | undefined => {
    if (!past.data || searchedTo === undefined) return undefined;
    const since = toLogEntries(latest?.events.filter(({ seq }) => seq > searchedTo) ?? []);
    return [...since.filter((entry) => hasText(entry, text)), ...past.data.pages.flatMap(({ matches }) => matches)];
  }, [past.data, latest, searchedTo, text]);

  const { error, hasNextPage, isFetching, fetchNextPage, refetch } = past;
  const needsMore = hasNextPage && !error && (entries?.length ?? 0) < enoughMatches;
  const hasGap = searchedTo !== undefined && latest?.more && (latest.events.at(-1)?.seq ?? 0) > searchedTo;
  const pagesRead = past.data?.pages.length ?? 0;
  useEffect(() => {
    if (isFetching || error || pagesRead === 0) return;
    if (hasGap) void refetch();
    else if (needsMore) void fetchNextPage();
  }, [isFetching, error, pagesRead, hasGap, needsMore, refetch, fetchNextPage]);

  return {
    // While more pages are loading, it is too early to show "No event matches".
    entries: needsMore && entries?.length === 0 ? undefined : entries,
    error,
    more: hasNextPage,
    loadingMore: isFetching,
    loadMore: fetchNextPage,
  };
}
