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

/** Sends the request, and resolves to the session or race that it created. */
function sendStartRequest(request: StartRequest) {
  return mutateOnce<{ id: string }>(request, (header) => {
    if ("race" in request) return client.POST("/races", { params: { header }, body: request.race });
    if ("session" in request) return client.POST("/sessions", { params: { header }, body: request.session });
    return client.POST("/sessions/{id}/fork", { params: { path: { id: request.of }, header }, body: request.fork });
  });
}

export type StartProgress = ReturnType<typeof useStart>;

/** Creates a session, and tracks it until it runs or fails. For a race, it opens the race's page instead. */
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
  // A session with an escalation counts as started, because it cannot continue until the user answers.
  const started = session && !problem && (isRunning(session) || !isLive(session) || session.waiting.length > 0);
  const uncertain = wasUnanswered(error);
  return { start, session, problem, uncertain, started, waiting: isPending || (data !== undefined && !problem) };
}
