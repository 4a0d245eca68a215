import { useMutation } from "@tanstack/react-query";
import { client, mutateOnce } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { NewFork, NewRace, NewSession } from "../../api/types";
import { isLive, isRunning } from "../../state/derived/session";
import { closeOverlay } from "../../state/page/intents";
import { raceLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { useSession } from "../../state/sessions/store";
import { useFailedStart } from "./useFailedStart";

type StartRequest = { session: NewSession } | { fork: NewFork; of: string } | { race: NewRace };

/** Gives the id of the session that was made, or of the race. */
function sendStartRequest(request: StartRequest) {
  return mutateOnce<{ id: string }>(request, (header) => {
    if ("race" in request) return client.POST("/races", { params: { header }, body: request.race });
    if ("session" in request) return client.POST("/sessions", { params: { header }, body: request.session });
    return client.POST("/sessions/{id}/fork", { params: { path: { id: request.of }, header }, body: request.fork });
  });
}

export type StartProgress = ReturnType<typeof useStart>;

/** Creates a session, and follows it until it runs or fails. A race has a page of its own for that. */
export function useStart(onAccepted: () => void) {
  const { mutate, data, error, isPending } = useMutation({ mutationFn: sendStartRequest, onSuccess: onAccepted });
  const session = useSession(data?.id);
  const { failure, beforeRetry } = useFailedStart(data?.id, session);
  const start = (request: StartRequest) => {
    beforeRetry();
    mutate(request, {
      onSuccess({ id }) {
        if (!("race" in request)) return;
        closeOverlay();
        navigateTo(raceLink(id));
      },
    });
  };
  const problem = error ? problemOf(error) : failure;
  // One that wants a human at start-up gets no further until it has one.
  const started = session && !problem && (isRunning(session) || !isLive(session) || session.waiting.length > 0);
  const uncertain = wasUnanswered(error);
  return { start, session, problem, uncertain, started, waiting: isPending || (data !== undefined && !problem) };
}
