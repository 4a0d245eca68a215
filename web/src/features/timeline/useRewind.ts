import { useMutation } from "@tanstack/react-query";
import { client, once } from "../../api/client";

export function useRewind(id: string) {
  return useMutation({
    mutationFn: (checkpoint: string) =>
      once({ id, rewind: checkpoint }, (header) =>
        client.POST("/sessions/{id}/rewind", { params: { path: { id }, header }, body: { checkpoint } }),
      ),
  });
}
