import { useState } from "react";
import { body, client, nonce } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { Problem, Removal, Session } from "../../api/types";

export interface Outcome {
  session: Session;
  removal?: Removal;
  problem?: Problem;
}

/** Removes sessions one by one, and keeps what became of each. */
export function useRemoval(sessions: Session[]) {
  const [outcomes, setOutcomes] = useState<Outcome[]>(sessions.map((session) => ({ session })));
  const [busy, setBusy] = useState(false);

  async function remove(chosen: Outcome[], force: boolean) {
    setBusy(true);
    for (const { session } of chosen) {
      const params = { path: { id: session.id }, query: { force }, header: nonce() };
      const outcome = await body(client.DELETE("/sessions/{id}", { params })).then(
        (removal) => ({ session, removal }),
        (error) => ({ session, problem: problemOf(error) }),
      );
      setOutcomes((all) => all.map((other) => (other.session === session ? outcome : other)));
    }
    setBusy(false);
  }

  const unsaved = outcomes.filter(({ problem }) => problem?.code === "unsaved_work");
  const left = outcomes.filter((outcome) => !outcome.removal && !unsaved.includes(outcome));
  return { outcomes, busy, unsaved, left, remove };
}
