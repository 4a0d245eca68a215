import { useMutation } from "@tanstack/react-query";
import { nanoid } from "nanoid";
import { useEffect, useEffectEvent, useState } from "react";
import { useStore } from "zustand";
import { client, mutateWithRetry } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { LogEvent, NewMessage } from "../../api/types";
import { readDraft, saveDraft, useDraft } from "../../state/page/drafts";
import type { Transcript } from "./transcript";

/** A message that went to the core, which has not said what became of it. */
interface Unconfirmed {
  message: NewMessage;
  /** Sending it again under the same idempotency key can't make a second message. */
  key: string;
  /** The conversation's last event at the time. Absent if it had not been read yet. */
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

/** Sends the session's draft. The text stays until the core has it: by its reply, or else by the conversation. */
export function useSend({ sessionId, state }: Transcript) {
  const draftKey = `unconfirmed:${sessionId}`;
  const [unconfirmed, setUnconfirmed] = useDraft<Unconfirmed>(draftKey);
  const [refusal, setRefusal] = useState<unknown>();

  const confirm = ({ key, message: { text } }: Unconfirmed) => {
    if (readDraft<Unconfirmed>(draftKey)?.key !== key) return;
    setUnconfirmed(undefined);
    // Whatever was typed meanwhile stays.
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

  /** Says whether the core took it. */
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

/** Sends a failed message again. Its idempotency key is its own, so two tabs that both resend it make one message. */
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
