import { useQueries, useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useMemo } from "react";
import { create } from "zustand";
import { readDiff } from "../../api/diff";
import type { Diff, FileDiff } from "../../api/types";
import { pollInterval, queryClient } from "../../state/queries/client";
import { sessionKey } from "../../state/queries/keys";
import { isAllWork, type Range } from "./range";

/** Maps a diff's name to the paths that the user asked to load, because the diff left out the file or its patch. */
const useRequestedFiles = create<Record<string, readonly string[]>>(() => ({}));
const noPaths: readonly string[] = [];

/** A diff can be large, so it leaves the cache sooner than other queries. */
const diffGcTime = 20_000;

function combine(results: { data?: Diff; error: Error | null }[]) {
  return {
    files: results.flatMap(({ data }) => data?.files ?? []),
    error: results.find(({ error }) => error)?.error,
  };
}

/** Fetches a session's diff and keeps it current. Patches that were requested separately are merged in. */
export function useDiff(id: string, range: Range) {
  const span = `${range.from ?? ""}..${range.to ?? ""}`;
  const name = isAllWork(range) ? id : `${id} ${span}`;
  // A diff that ends at a checkpoint never changes.
  const freshness = range.to ? { staleTime: Infinity } : {};
  const requestedPaths = useRequestedFiles((all) => all[name] ?? noPaths);
  const { data: diff, error } = useQuery({
    queryKey: sessionKey("diff", id, span),
    queryFn: ({ signal }) => readDiff(id, range, signal),
    ...(range.to ? freshness : { refetchInterval: pollInterval }),
    gcTime: diffGcTime,
  });
  const singles = useQueries({
    queries: requestedPaths.map((path) => ({
      queryKey: sessionKey("diff", id, span, path),
      queryFn: ({ signal }: { signal: AbortSignal }) => readDiff(id, { ...range, path }, signal),
      ...freshness,
      gcTime: diffGcTime,
    })),
    combine,
  });

  const files = useMemo(() => {
    const byPath = new Map<string, FileDiff>(diff?.files.map((file) => [file.path, file]));
    for (const file of singles.files) {
      if (byPath.get(file.path)?.omitted ?? diff?.files_omitted) byPath.set(file.path, file);
    }
    return [...byPath.values()];
  }, [diff, singles.files]);

  const requestFile = useCallback(
    (path: string) =>
      useRequestedFiles.setState(({ [name]: requestedPaths = noPaths }) => ({
        [name]: [...new Set([...requestedPaths, path])],
      })),
    [name],
  );

  useRefetchOnChange(id, range.to ? undefined : diff?.tree);
  return { name, allWork: isAllWork(range), diff, files, error: error ?? singles.error, requestedPaths, requestFile };
}

/** Refetches the separately requested files when the diff's tree hash changes. Only the whole diff is polled. */
function useRefetchOnChange(id: string, tree: string | undefined) {
  useEffect(() => {
    if (!tree) return;
    const single = ({ queryKey }: { queryKey: readonly unknown[] }) => queryKey.length > 3;
    void queryClient.invalidateQueries(
      { queryKey: sessionKey("diff", id), predicate: single },
      { cancelRefetch: false },
    );
  }, [id, tree]);
}
