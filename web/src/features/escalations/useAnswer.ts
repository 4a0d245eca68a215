import { useMutation } from "@tanstack/react-query";
import { client, once } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { EscalationResponse } from "../../api/types";
import { remark } from "../../state/page/alerts";
import { saveDraft } from "../../state/page/drafts";
import { useSettled } from "../../ui/useSettled";

/** The key of what has been typed in answer to an escalation. */
export const answerDraft = (id: string) => `answer:${id}`;

/** Refusals that are no fault, by their code. */
const remarks: Record<string, string> = {
  already_answered: "That was answered elsewhere a moment ago, and the first answer stands.",
  withdrawn: "That no longer needs an answer.",
};

export interface Answerer {
  ready: boolean;
  answer(response: EscalationResponse): void;
}

/**
 * Answers an escalation. It takes no answer just after it has appeared or moved, since that click or key
 * was meant for whatever was there before. `place` must change whenever it may have moved.
 */
export function useAnswer(id: string, place: string) {
  const settled = useSettled(place);
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: (body: EscalationResponse) =>
      once({ id, body }, (header) =>
        client.POST("/escalations/{id}/respond", { params: { path: { id }, header }, body }),
      ),
    onSuccess: () => saveDraft(answerDraft(id), undefined),
    onError(error) {
      const text = remarks[problemOf(error).code];
      if (text) remark(text);
    },
  });

  const ready = settled && !isPending && !isSuccess;
  const answerer: Answerer = { ready, answer: (response) => ready && mutate(response) };
  const title = wasUnanswered(error) ? "The answer may not have been sent" : "The answer was not sent";
  const failure = error && !remarks[problemOf(error).code] ? { title, problem: problemOf(error) } : undefined;
  return { answerer, failure };
}
