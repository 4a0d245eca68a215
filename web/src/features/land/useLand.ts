import { useMutation } from "@tanstack/react-query";
import { client, mutateOnce } from "../../api/client";
import type { NewLanding } from "../../api/types";

/** Returns a mutation that queues a session's landing. With a race, it also picks the session as the winner. */
export function useLand(id: string, race: string | undefined) {
  return useMutation({
    mutationFn: (body: NewLanding) =>
      mutateOnce<unknown>({ id, race, body }, (header) =>
        race
          ? client.POST("/races/{id}/pick", {
              params: { path: { id: race }, header },
              body: { ...body, session_id: id },
            })
          : client.POST("/sessions/{id}/land", { params: { path: { id }, header }, body }),
      ),
  });
}
