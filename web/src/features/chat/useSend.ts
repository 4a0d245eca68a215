import { useMutation } from "@tanstack/react-query";
import { client, once } from "../../api/client";
import type { NewMessage } from "../../api/types";
import { dismissFailure, reportFailure } from "../../state/failures";

const failure = "The message was not sent";

export function useSend(id: string) {
  const { mutateAsync, isPending, isSuccess } = useMutation({
    mutationFn: (body: NewMessage) =>
      once({ id, body }, (header) =>
        client.POST("/sessions/{id}/messages", { params: { path: { id }, header }, body }),
      ),
    onSuccess: () => dismissFailure(failure),
    onError: (error) => reportFailure(failure, error),
  });
  /** Says whether the core took it. */
  const send = (message: NewMessage) => mutateAsync(message).then(Boolean, () => false);
  return { send, sending: isPending, sent: isSuccess };
}
