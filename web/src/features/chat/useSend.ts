import { useMutation } from "@tanstack/react-query";
import { nanoid } from "nanoid";
import { useEffect, useEffectEvent, useState } from "react";
import { useStore } from "zustand";
import { client, mutateWithRetry } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { LogEvent, NewMessage } from "../../api/types";
import { readDraft, saveDraft, useDraft } from "../../state/page/drafts";
import type { Transcript } from "./transcript";

/** A message that was sent to the core, and whose outcome is not known yet. */
interface Unconfirmed {
  message: NewMessage;
  /** The idempotency key. Sending again with the same key cannot create a second message. */
  key: string;
  /**
   * The sequence number of the conversation's last event when the message was sent. It is undefined if no event was
   * loaded yet.
   */
  after?: number;
}

function post(id: string, body: NewMessage, key: string) {
  return mutateWithRetry(
    (header) => client.POST("/sessions/{id}/messages", { params: { path: { id }, header }, body }),
    key,
  );
}

function wasSentAfter(events: readonly LogEvent[], text: string, after: number): boolean {
  const last = events.findLast(
    ({ seq, type, payload }) =>
      seq <= after || (type === "message.created" && payload.role === "user" && payload.text === text),
  );
  return last !== undefined && last.seq > after;
}

/**
 * Sends the session's draft. The draft is cleared only when the core's reply, or the message's appearance in the
 * conversation, confirms that the core has it.
 */
export function useSend({ sessionId, state }: Transcript) {
  const draftKey = `unconfirmed:${sessionId}`;
  const [unconfirmed, setUnconfirmed] = useDraft<Unconfirmed>(draftKey);
  const [refusal, setRefusal] = useState<unknown>();

  const confirm = ({ key, message: { text } }: Unconfirmed) => {
    if (readDraft<Unconfirmed>(draftKey)?.key !== key) return;
    setUnconfirmed(undefined);
    // Keep whatever was typed after the message was sent.
    const typed = readDraft<string>(sessionId) ?? "";
    if (typed.startsWith(text)) saveDraft(sessionId, typed.slice(text.length) || undefined);
  };

  const { mutateAsync, isPending } = useMutation({
    mutationFn: ({ message, key }: Unconfirmed) => post(sessionId, message, key),
    onSuccess: (_, attempt) => confirm(attempt),
    onError(error) {
      if (wasUnanswered(error)) return;
      setUnconfirmed(undefined);
      setRefusal(error);
    },
  });

  const arrived = useStore(
    state,
    ({ events }) =>
      unconfirmed?.after !== undefined && wasSentAfter(events, unconfirmed.message.text, unconfirmed.after),
  );
  const onArrival = useEffectEvent(() => unconfirmed && confirm(unconfirmed));
  useEffect(() => {
    if (arrived) onArrival();
  }, [arrived]);

  /** Sends a message, and resolves to whether the core accepted it. */
  const send = (message: NewMessage) => {
    const { loaded, events } = state.getState();
    const attempt =
      unconfirmed?.message.text === message.text
        ? unconfirmed
        : { message, key: nanoid(), after: loaded ? (events.at(-1)?.seq ?? 0) : undefined };
    setRefusal(undefined);
    setUnconfirmed(attempt);
    return mutateAsync(attempt).then(Boolean, () => false);
  };

  const dismiss = () => {
    setRefusal(undefined);
    setUnconfirmed(undefined);
  };

  const failure = refusal
    ? describeFailure(refusal)
    : unconfirmed && !isPending && !arrived
      ? unconfirmedFailure
      : undefined;
  return { send, sending: isPending, failure, dismiss };
}

/**
 * Resends a failed message. The idempotency key is derived from the failure, so resending from two tabs creates only
 * one message.
 */
export function useResend({ sessionId, state }: Transcript, { id, text, steer }: NewMessage & { id: string }) {
  const failedAt = useStore(
    state,
    ({ events }) => events.findLast(({ type, payload }) => type === "message.settled" && payload.id === id)?.seq,
  );
  const resent = useStore(state, ({ events }) => failedAt !== undefined && wasSentAfter(events, text, failedAt));
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: () => post(sessionId, { text, steer }, `resend-${id}-${failedAt}`),
  });
  return {
    resend: () => mutate(),
    resent: resent || isSuccess,
    sending: isPending,
    failure: error && !resent ? describeFailure(error) : undefined,
  };
}

const unconfirmedFailure = {
  title: "The message may not have been sent",
  problem: { detail: "the core did not answer", hint: "send it again: the agent will get it only once" },
};

function describeFailure(error: unknown) {
  return wasUnanswered(error) ? unconfirmedFailure : { title: "The message was not sent", problem: problemOf(error) };
}
