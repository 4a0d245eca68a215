import { useEffect, useState } from "react";
import { client, idempotencyHeader } from "../../api/client";
import type { Session } from "../../api/types";

/** Removes a failed session. The core refuses if the session has work, and the session then stays with its alert. */
function remove(id: string) {
  client.DELETE("/sessions/{id}", { params: { path: { id }, header: idempotencyHeader() } }).catch(() => {});
}

/**
 * Removes the sessions of a form's failed attempts, since the form already shows the error. A session that created
 * nothing is removed at once. Any other session stays, so that the user can inspect it, until `beforeRetry` is called.
 */
export function useFailedStart(id: string | undefined, session: Session | undefined) {
  const [removed, setRemoved] = useState<{ id: string; error: string }>();
  const error = session?.error;
  const createdNothing = session?.end_reason === "failed" && !session.worktree && session.capabilities.length === 0;
  useEffect(() => {
    if (!id || !error || !createdNothing) return;
    setRemoved({ id, error });
    remove(id);
  }, [id, error, createdNothing]);

  const detail = error ?? (removed?.id === id ? removed?.error : undefined);
  return {
    failure: detail ? { detail } : undefined,
    beforeRetry: () => id && error && !createdNothing && remove(id),
  };
}
