import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { backlogInterval, backlogQuery, useBeadSearch } from "../../state/queries/beads";
import { queryClient } from "../../state/queries/client";

const debounceDelay = 300;

export type BeadPickerState = ReturnType<typeof useBeadPicker>;

/** Holds the bead picker's state: the search, its results, and the bead that Enter starts. */
export function useBeadPicker(typedRepo: string | undefined, enabled: boolean, requested = "") {
  const [repo, setRepo] = useState(typedRepo);
  useEffect(() => {
    const timer = setTimeout(() => setRepo(typedRepo), repo === undefined ? 0 : debounceDelay);
    return () => clearTimeout(timer);
  }, [typedRepo, repo]);

  // The list does not update while the dialog is open, so that Enter always starts the highlighted bead.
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

  const [search, setSearch] = useState(requested);
  const [pickedId, pick] = useState<string>();
  const found = useBeadSearch(beads, search);
  const startable = found.filter(({ ready }) => ready && repo === typedRepo);
  const chosen = startable.find(({ id }) => id === pickedId) ?? startable[0];
  const searchFor = (text: string) => {
    setSearch(text);
    pick(undefined);
  };
  return { beads, error, search, searchFor, found, chosen, pick };
}
