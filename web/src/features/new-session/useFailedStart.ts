import { useEffect, useState } from "react";
import { client, idempotencyHeader } from "../../api/client";
import type { Session } from "../../api/types";

/** The core refuses to remove a session that has work, which then stays with its alert. */
function remove(id: string) {
  client.DELETE("/sessions/{id}", { params: { path: { id }, header: idempotencyHeader() } }).catch(() => {});
}

/**
 * Keeps a form's failed attempts out of the list of sessions, since the form shows why they failed. One that
 * made nothing is removed at once. Any other is there to be looked at, until `beforeRetry` is called.
 */
export function useFailedStart(id: string | undefined, session: Session | undefined) {
  const [removed, setRemoved] = useState<{ id: string; error: string }>();
  const error = session?.error;
  const madeNothing = session?.end_reason === "failed" && !session.worktree && session.capabilities.length === 0;
  useEffect(() => {
    if (!id || !error || !madeNothing) return;
    setRemoved({ id, error });
    remove(id);
  }, [id, error, madeNothing]);

  const detail = error ?? (removed?.id === id ? removed?.error : undefined);
  return {
    failure: detail ? { detail } : undefined,
    beforeRetry: () => id && error && !madeNothing && remove(id),
  };
}
