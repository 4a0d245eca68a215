import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import type { NewLanding } from "../../api/types";
import { useDebounced } from "../../ui/useDebounced";

/** How long typing in the branch field must pause before the preview is fetched. */
const debounceDelay = 250;

/**
 * Fetches what a landing would change. It refetches only when the target changes, so that the work that lands is the
 * work that the user saw.
 */
export function usePreview(id: string, { into = "", strategy, pull_request }: NewLanding) {
  const branch = useDebounced(into, debounceDelay);

  const query = { into: branch, strategy, pull_request };
  const { data, error } = useQuery({
    queryKey: ["to-land", id, query],
    queryFn: ({ signal }) =>
      responseBody(client.GET("/sessions/{id}/land", { params: { path: { id }, query }, signal })),
    enabled: branch !== "",
    staleTime: "static",
    gcTime: 0,
  });
  return branch === into ? { preview: data, error } : {};
}

export type Preview = NonNullable<ReturnType<typeof usePreview>["preview"]>;
