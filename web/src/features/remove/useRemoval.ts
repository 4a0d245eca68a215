import { useEffect, useRef, useState } from "react";
import { client, idempotencyHeader, responseBody } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { Problem, Removal, Session } from "../../api/types";

export interface Outcome {
  session: Session;
  removal?: Removal;
  problem?: Problem;
}

/** Removes sessions one at a time, and records the outcome of each. */
export function useRemoval(sessions: Session[]) {
  const [outcomes, setOutcomes] = useState<Outcome[]>(sessions.map((session) => ({ session })));
  const [busy, setBusy] = useState(false);
  const [cancelled, setCancelled] = useState(false);
  const run = useRef<AbortController>(undefined);
  useEffect(() => () => run.current?.abort(), []);

  async function remove(chosen: Outcome[], { force }: { force: boolean }) {
    run.current = new AbortController();
    const { signal } = run.current;
    setBusy(true);
    setCancelled(false);
    for (const { session } of chosen) {
      if (signal.aborted) break;
      // The request itself is not aborted: the core would finish it anyway, and the reply says where the work was kept.
      const params = { path: { id: session.id }, query: { force }, header: idempotencyHeader() };
      const outcome = await responseBody(client.DELETE("/sessions/{id}", { params })).then(
        (removal) => ({ session, removal }),
        (error) => ({ session, problem: problemOf(error) }),
      );
      setOutcomes((all) => all.map((other) => (other.session === session ? outcome : other)));
    }
    setBusy(false);
  }

  /** Stops after the session that is being removed. */
  function cancel() {
    run.current?.abort();
    setCancelled(true);
  }

  const unsaved = outcomes.filter(({ problem }) => problem?.code === "unsaved_work");
  const left = outcomes.filter((outcome) => !outcome.removal && !unsaved.includes(outcome));
  return { outcomes, busy, cancelled, unsaved, left, remove, cancel };
}
