import { useMutation } from "@tanstack/react-query";
import { client, once } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { NewSession, Problem, Session } from "../../api/types";
import { useSession } from "../../state/sessions";
import { isLive, isRunning } from "../../state/standing";

/** Creates a session, and follows it until it runs or fails. */
export function useStart() {
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: (request: NewSession) =>
      once(request, (header) => client.POST("/sessions", { params: { header }, body: request })),
  });
  const session = useSession(data?.id);
  const problem = error ? problemOf(error) : session && failureOf(session);
  // One that wants a human at start-up gets no further until it has one.
  const started = session && !problem && (isRunning(session) || !isLive(session) || session.waiting.length > 0);
  return { start: mutate, session, problem, started, waiting: isPending || (data !== undefined && !problem) };
}

function failureOf({ error }: Session): Pick<Problem, "detail"> | undefined {
  return error ? { detail: error } : undefined;
}
