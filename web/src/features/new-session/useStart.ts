import { useMutation } from "@tanstack/react-query";
import { client, once } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { NewFork, NewRace, NewSession } from "../../api/types";
import { isLive, isRunning } from "../../state/derived/session";
import { closeOverlay } from "../../state/page/intents";
import { raceLink } from "../../state/routing/links";
import { go } from "../../state/routing/route";
import { useSession } from "../../state/sessions/store";
import { useFailedStart } from "./useFailedStart";

type Order = { session: NewSession } | { fork: NewFork; of: string } | { race: NewRace };

/** Gives the id of the session that was made, or of the race. */
function place(order: Order) {
  return once<{ id: string }>(order, (header) => {
    if ("race" in order) return client.POST("/races", { params: { header }, body: order.race });
    if ("session" in order) return client.POST("/sessions", { params: { header }, body: order.session });
    return client.POST("/sessions/{id}/fork", { params: { path: { id: order.of }, header }, body: order.fork });
  });
}

export type Start = ReturnType<typeof useStart>;

/** Creates a session, and follows it until it runs or fails. A race has a page of its own for that. */
export function useStart(onPlaced: () => void) {
  const { mutate, data, error, isPending } = useMutation({ mutationFn: place, onSuccess: onPlaced });
  const session = useSession(data?.id);
  const { failure, beforeRetry } = useFailedStart(data?.id, session);
  const start = (order: Order) => {
    beforeRetry();
    mutate(order, {
      onSuccess({ id }) {
        if (!("race" in order)) return;
        closeOverlay();
        go(raceLink(id));
      },
    });
  };
  const problem = error ? problemOf(error) : failure;
  // One that wants a human at start-up gets no further until it has one.
  const started = session && !problem && (isRunning(session) || !isLive(session) || session.waiting.length > 0);
  const uncertain = wasUnanswered(error);
  return { start, session, problem, uncertain, started, waiting: isPending || (data !== undefined && !problem) };
}
