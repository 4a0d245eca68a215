// A session's comments, as the core keeps them.
import { useQuery } from "@tanstack/react-query";
import { body, client, once } from "../../api/client";
import type { Comment } from "../../api/types";
import { keyOf, queryClient } from "../../state/queries/invalidation";
import type { Note } from "./placed-comments";

export function useComments(id: string) {
  return useQuery({
    queryKey: keyOf("comments", id),
    queryFn: ({ signal }) => body(client.GET("/sessions/{id}/comments", { params: { path: { id } }, signal })),
  });
}

const refresh = (id: string) => queryClient.invalidateQueries({ queryKey: keyOf("comments", id) });

const fieldsOf = ({ id: _id, message_id: _messageId, ...fields }: Comment) => fields;

function replace(id: string, comment: Comment) {
  const params = { path: { id, comment: comment.id } };
  return client.PUT("/sessions/{id}/comments/{comment}", { params, body: fieldsOf(comment) });
}

export async function saveComment(id: string, comment: Comment, replacesDraft: boolean) {
  if (replacesDraft) await replace(id, comment);
  else {
    await once({ id, comment }, (header) =>
      client.POST("/sessions/{id}/comments", { params: { path: { id }, header }, body: fieldsOf(comment) }),
    );
  }
  await refresh(id);
}

export async function removeComment(id: string, comment: string) {
  await once({ id, remove: comment }, (header) =>
    client.DELETE("/sessions/{id}/comments/{comment}", { params: { path: { id, comment }, header } }),
  );
  await refresh(id);
}

/** Drafts that followed their lines are corrected first, so that the agent gets today's numbers. */
export async function sendReview(id: string, drafts: readonly Note[], text: string) {
  for (const { comment, moved } of drafts) if (moved) await replace(id, comment);
  const outdated = drafts.flatMap((draft) => (draft.outdated ? draft.comment.id : []));
  await once({ id, outdated, review: text, drafts: drafts.map(({ comment }) => comment.id) }, (header) =>
    client.POST("/sessions/{id}/review", { params: { path: { id }, header }, body: { text, outdated } }),
  );
  await refresh(id);
}
