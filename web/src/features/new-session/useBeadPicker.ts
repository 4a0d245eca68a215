import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { backlogInterval, backlogQuery, useFound } from "../../state/queries/beads";
import { queryClient } from "../../state/queries/client";

const typingPause = 300;

export type BeadChoice = ReturnType<typeof useBeadChoice>;

/** The search through a repo's beads, and the one that Enter starts. */
export function useBeadChoice(typedRepo: string | undefined, enabled: boolean, wanted = "") {
  const [repo, setRepo] = useState(typedRepo);
  useEffect(() => {
    const timer = setTimeout(() => setRepo(typedRepo), repo === undefined ? 0 : typingPause);
    return () => clearTimeout(timer);
  }, [typedRepo, repo]);

  // The list is as of opening, so that Enter takes what was highlighted.
  const live = backlogQuery(repo);
  const known = queryClient.getQueryState(live.queryKey);
  const fresh = known && !known.isInvalidated && Date.now() - known.dataUpdatedAt < backlogInterval;
  const { data: beads, error } = useQuery({
    ...live,
    queryKey: ["to-start", repo ?? ""],
    initialData: fresh ? known.data : undefined,
    staleTime: "static",
    gcTime: 0,
    enabled: enabled && repo !== undefined,
  });

  const [search, setSearch] = useState(wanted);
  const [pickedId, pick] = useState<string>();
  const found = useFound(beads, search);
  const startable = found.filter(({ ready }) => ready && repo === typedRepo);
  const chosen = startable.find(({ id }) => id === pickedId) ?? startable[0];
  const searchFor = (text: string) => {
    setSearch(text);
    pick(undefined);
  };
  return { beads, error, search, searchFor, found, chosen, pick };
}
