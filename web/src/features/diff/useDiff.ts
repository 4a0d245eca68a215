import { useQueries, useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useMemo } from "react";
import { create } from "zustand";
import { body, client } from "../../api/client";
import type { Diff, FileDiff } from "../../api/types";
import { keyOf, pollInterval, queryClient } from "../../state/queries";

/** By session, the files that the reader asked for because the diff left them or their patches out. */
const useAsked = create<Record<string, readonly string[]>>(() => ({}));
const none: readonly string[] = [];

function fetchDiff(id: string, signal: AbortSignal, path?: string) {
  return body(client.GET("/sessions/{id}/diff", { params: { path: { id }, query: { path } }, signal }));
}

function combine(results: { data?: Diff; error: Error | null }[]) {
  return {
    files: results.flatMap(({ data }) => data?.files ?? []),
    error: results.find(({ error }) => error)?.error,
  };
}

/** A session's diff, kept current, with the patches that were asked for filled in. */
export function useDiff(id: string) {
  const asked = useAsked((all) => all[id] ?? none);
  const { data: diff, error } = useQuery({
    queryKey: keyOf("diff", id),
    queryFn: ({ signal }) => fetchDiff(id, signal),
    refetchInterval: pollInterval,
    gcTime: 20_000,
  });
  const singles = useQueries({
    queries: asked.map((path) => ({
      queryKey: keyOf("diff", id, path),
      queryFn: ({ signal }: { signal: AbortSignal }) => fetchDiff(id, signal, path),
      gcTime: 20_000,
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

  const ask = useCallback(
    (path: string) => useAsked.setState(({ [id]: asked = none }) => ({ [id]: [...new Set([...asked, path])] })),
    [id],
  );

  useRefetchOnChange(id, diff?.tree);
  return { diff, files, error: error ?? singles.error, asked, ask };
}

/** Only the whole diff is polled. Its tree says when the single files are worth fetching again. */
function useRefetchOnChange(id: string, tree: string | undefined) {
  useEffect(() => {
    if (!tree) return;
    const single = ({ queryKey }: { queryKey: readonly unknown[] }) => queryKey.length > 2;
    void queryClient.invalidateQueries({ queryKey: keyOf("diff", id), predicate: single }, { cancelRefetch: false });
  }, [id, tree]);
}
