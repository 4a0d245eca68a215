import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { client, once } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { EscalationResponse } from "../../api/types";
import { remark, reportFailure } from "../../state/failures";

/** Longer than a double click, or than it takes to stop a finger that is already on its way. */
const settleTime = 700;

export interface Answerer {
  ready: boolean;
  answer(response: EscalationResponse): void;
}

/**
 * Answers an escalation. It takes no answer just after it has appeared or moved, since that click or key
 * was meant for whatever was there before. `place` must change whenever it may have moved.
 */
export function useAnswer(id: string, place: string): Answerer {
  const [steadyAt, setSteadyAt] = useState<string>();
  useEffect(() => {
    setSteadyAt(undefined);
    const timer = setTimeout(() => setSteadyAt(place), settleTime);
    return () => clearTimeout(timer);
  }, [place]);

  const { mutate, isPending, isSuccess } = useMutation({
    mutationFn: (body: EscalationResponse) =>
      once({ id, body }, (header) =>
        client.POST("/escalations/{id}/respond", { params: { path: { id }, header }, body }),
      ),
    onError(error) {
      const { code } = problemOf(error);
      if (code === "already_answered") remark("That was answered elsewhere a moment ago, and the first answer stands.");
      else if (code === "withdrawn") remark("That no longer needs an answer.");
      else reportFailure("Could not send the answer", error);
    },
  });

  const ready = steadyAt === place && !isPending && !isSuccess;
  return { ready, answer: (response) => ready && mutate(response) };
}
