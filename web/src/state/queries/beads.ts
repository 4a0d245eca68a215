// A repo's beads, for the backlog view and the New session dialog.
import { queryOptions } from "@tanstack/react-query";
import { useMemo } from "react";
import { client, responseBody } from "../../api/client";
import { readPages } from "../../api/pages";
import type { Bead } from "../../api/types";
import { beadsKey } from "./keys";

/** What changes in bd is no event of ours, so it is asked for this often. */
export const backlogInterval = 10_000;

export function backlogQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: [...beadsKey, repo ?? ""],
    async queryFn({ signal }) {
      // A bead that moves while the pages are read can be on two of them.
      const byId = new Map<string, Bead>();
      const pages = readPages((cursor) =>
        responseBody(client.GET("/beads", { params: { query: { repo, cursor } }, signal })),
      );
      for await (const { beads } of pages) {
        for (const bead of beads) byId.set(bead.id, bead);
      }
      return [...byId.values()];
    },
  });
}

/** The beads whose id, title or labels have every word of a search. A whole id finds that bead alone. */
export function useBeadSearch(beads: Bead[] | undefined, search: string): Bead[] {
  const texts = useMemo(
    () => beads?.map(({ id, title, labels }) => [id, title, ...labels].join(" ").toLowerCase()),
    [beads],
  );
  return useMemo(() => {
    const named = beads?.find(({ id }) => id === search.trim());
    const terms = search.toLowerCase().split(/\s+/);
    return named ? [named] : (beads?.filter((_, index) => terms.every((term) => texts?.[index]?.includes(term))) ?? []);
  }, [beads, texts, search]);
}
