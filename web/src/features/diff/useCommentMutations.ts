// Hooks that save, delete and send review comments.

import { useMutation } from "@tanstack/react-query";
import { client, mutateOnce } from "../../api/client";
import type { Comment } from "../../api/types";
import { queryClient } from "../../state/queries/client";
import { sessionKey } from "../../state/queries/keys";
import type { PlacedComment } from "./placed-comments";

const refresh = (id: string) => queryClient.invalidateQueries({ queryKey: sessionKey("comments", id) });

const fieldsOf = ({ id: _id, message_id: _messageId, ...fields }: Comment) => fields;

function replace(id: string, comment: Comment) {
  const params = { path: { id, comment: comment.id } };
  return client.PUT("/sessions/{id}/comments/{comment}", { params, body: fieldsOf(comment) });
}

async function saveComment(id: string, comment: Comment, replacesDraft: boolean) {
  if (replacesDraft) await replace(id, comment);
  else {
    await mutateOnce({ id, comment }, (header) =>
      client.POST("/sessions/{id}/comments", { params: { path: { id }, header }, body: fieldsOf(comment) }),
    );
  }
  await refresh(id);
}

async function removeComment(id: string, comment: string) {
  await mutateOnce({ id, remove: comment }, (header) =>
    client.DELETE("/sessions/{id}/comments/{comment}", { params: { path: { id, comment }, header } }),
  );
  await refresh(id);
}

/** Sends the review. Drafts whose lines have moved are updated first, so that the agent gets current line numbers. */
async function sendReview(id: string, drafts: readonly PlacedComment[], text: string) {
  for (const { comment, moved } of drafts) if (moved) await replace(id, comment);
  const outdated = drafts.flatMap((draft) => (draft.outdated ? draft.comment.id : []));
  await mutateOnce({ id, outdated, review: text, drafts: drafts.map(({ comment }) => comment.id) }, (header) =>
    client.POST("/sessions/{id}/review", { params: { path: { id }, header }, body: { text, outdated } }),
  );
  await refresh(id);
}

/** Returns a mutation that adds a draft comment, or replaces the draft that has the same id. */
export function useSaveComment(sessionId: string, onSaved: () => void) {
  return useMutation({
    mutationFn: ({ comment, replacesDraft }: { comment: Comment; replacesDraft: boolean }) =>
      saveComment(sessionId, comment, replacesDraft),
    onSuccess: onSaved,
  });
}

/** Returns a mutation that deletes a comment. It calls `onStart` before it sends the request. */
export function useRemoveComment(sessionId: string, commentId: string, onStart: () => void) {
  return useMutation({ mutationFn: () => removeComment(sessionId, commentId), onMutate: onStart });
}

/** Returns a mutation that sends the draft comments and an overall note to the agent, as one message. */
export function useSendReview(sessionId: string, onSent: () => void) {
  return useMutation({
    mutationFn: ({ drafts, text }: { drafts: readonly PlacedComment[]; text: string }) =>
      sendReview(sessionId, drafts, text),
    onSuccess: onSent,
  });
}
