import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { readEvents } from "../../api/events";
import { entriesOf } from "../../state/history";
import { keyOf } from "../../state/queries";

/** A session's events that hold some text, newest first, a page at a time. */
export function useLog(id: string, text: string, type: string) {
  const { data, error, hasNextPage, isFetchingNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: keyOf("log", id, text, type),
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor, signal }) => {
      const query = { cursor, reverse: true, limit: 500, q: text || undefined, type: type ? [type] : undefined };
      return readEvents(id, query, signal);
    },
    getNextPageParam: (page) => (page.more ? page.cursor : undefined),
    placeholderData: keepPreviousData,
  });
  const entries = useMemo(() => data && entriesOf(data.pages.flatMap((page) => page.events)), [data]);
  return { entries, error, more: hasNextPage, loadingMore: isFetchingNextPage, loadMore: fetchNextPage };
}
