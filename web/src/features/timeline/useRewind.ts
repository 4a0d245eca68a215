import { useMutation, useQuery } from "@tanstack/react-query";
import { client, mutateOnce } from "../../api/client";
import { readDiff } from "../../api/diff";

export function useRewind(id: string) {
  return useMutation({
    mutationFn: (checkpoint: string) =>
      mutateOnce({ id, rewind: checkpoint }, (header) =>
        client.POST("/sessions/{id}/rewind", { params: { path: { id }, header }, body: { checkpoint } }),
      ),
  });
}

/** Fetches the changes since a checkpoint, which a rewind to it would undo. */
export function useRewindPreview(id: string, from: string) {
  return useQuery({
    queryKey: ["to-rewind", id, from],
    queryFn: ({ signal }) => readDiff(id, { from }, signal),
    gcTime: 0,
  });
}
