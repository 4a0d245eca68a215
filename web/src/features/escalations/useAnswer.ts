import { useMutation } from "@tanstack/react-query";
import { client, mutateOnce } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { EscalationResponse } from "../../api/types";
import { showToast } from "../../state/page/alerts";
import { saveDraft } from "../../state/page/drafts";
import { useStablePosition } from "../../ui/useStablePosition";

/** Returns the key of the draft answer to an escalation. */
export const answerDraftKey = (id: string) => `answer:${id}`;

/** These problem codes mean only that the answer is no longer needed. Each maps to the toast to show. */
const harmlessErrors: Record<string, string> = {
  already_answered: "That was answered elsewhere a moment ago, and the first answer stands.",
  withdrawn: "That no longer needs an answer.",
};

export interface Answerer {
  ready: boolean;
  answer(response: EscalationResponse): void;
}

/**
 * Answers an escalation. It ignores answers just after the escalation appears or moves, because that click or key was
 * meant for whatever was there before. `layoutKey` must change whenever the escalation may have moved.
 */
export function useAnswer(id: string, layoutKey: string) {
  const stable = useStablePosition(layoutKey);
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: (body: EscalationResponse) =>
      mutateOnce({ id, body }, (header) =>
        client.POST("/escalations/{id}/respond", { params: { path: { id }, header }, body }),
      ),
    onSuccess: () => saveDraft(answerDraftKey(id), undefined),
    onError(error) {
      const text = harmlessErrors[problemOf(error).code];
      if (text) showToast(text);
    },
  });

  const ready = stable && !isPending && !isSuccess;
  const answerer: Answerer = { ready, answer: (response) => ready && mutate(response) };
  const title = wasUnanswered(error) ? "The answer may not have been sent" : "The answer was not sent";
  const failure = error && !harmlessErrors[problemOf(error).code] ? { title, problem: problemOf(error) } : undefined;
  return { answerer, failure };
}
