// A repo's beads (issues in the Beads tracker, whose command is `bd`), for the backlog view and the New session dialog.
import { queryOptions } from "@tanstack/react-query";
import { useMemo } from "react";
import { client, responseBody } from "../../api/client";
import { readPages } from "../../api/pages";
import type { Bead } from "../../api/types";
import { beadsKey } from "./keys";

/** How often the beads are refetched. Changes that are made in bd cause no event. */
export const backlogInterval = 10_000;

export function backlogQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: [...beadsKey, repo ?? ""],
    async queryFn({ signal }) {
      // A bead that changes while the pages are being fetched can appear on two of them.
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

/** Returns the beads whose id, title or labels contain every word of the search. An exact id matches only that bead. */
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
