// A repo's beads, for the backlog view and the New session dialog.
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { body, client } from "../../api/client";
import type { Bead } from "../../api/types";
import { beadsKey } from "./invalidation";

/** What changes in bd is no event of ours, so it is asked for this often. */
export const backlogInterval = 10_000;

export function backlogQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: [...beadsKey, repo ?? ""],
    async queryFn({ signal }) {
      // A bead that moves while the pages are read can be on two of them.
      const byId = new Map<string, Bead>();
      for (let cursor: string | undefined, more = true; more; ) {
        const page = await body(client.GET("/beads", { params: { query: { repo, cursor } }, signal }));
        for (const bead of page.beads) byId.set(bead.id, bead);
        ({ cursor, more } = page);
      }
      return [...byId.values()];
    },
  });
}

export function repoQuery(repo: string | undefined) {
  return queryOptions({
    queryKey: ["repo", repo],
    queryFn: ({ signal }) => body(client.GET("/repo", { params: { query: { repo } }, signal })),
  });
}

export const useRepo = (repo: string | undefined) => useQuery(repoQuery(repo));

/** The beads whose id, title or labels have every word of a search. A whole id finds that bead alone. */
export function useFound(beads: Bead[] | undefined, search: string): Bead[] {
  const texts = useMemo(
    () => beads?.map(({ id, title, labels }) => [id, title, ...labels].join(" ").toLowerCase()),
    [beads],
  );
  return useMemo(() => {
    const named = beads?.find(({ id }) => id === search.trim());
    const words = search.toLowerCase().split(/\s+/);
    return named ? [named] : (beads?.filter((_, at) => words.every((word) => texts?.[at]?.includes(word))) ?? []);
  }, [beads, texts, search]);
}

/** Why a bead can't start now. */
export function whyNotReady({ stage, blocked_by, assignee, status }: Bead): string | undefined {
  switch (stage) {
    case "ready":
      return undefined;
    case "running":
      return "Has a session at work";
    case "review":
      return "Has a session in review";
    case "blocked":
      return `Blocked by ${blocked_by.join(", ")}`;
    case "unmerged":
      return "Closed, not merged";
    case "other":
      return assignee ? `Taken by ${assignee}` : `Not ready: ${status.replaceAll("_", " ")}`;
  }
}
