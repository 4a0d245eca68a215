import { useMemo } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { type Row, rowsOf, statusRow } from "./rows";
import type { Transcript } from "./transcript";

/** Returns the live chat's rows: finished ones, those being written, the status row, and queued messages. */
export function useLiveRows({ state }: Transcript) {
  const events = useStore(state, ({ events }) => events);
  // Subscribe only to the ids, so that a delta re-renders just the row that is being written.
  const writing = useStore(
    state,
    useShallow(({ drafts }) =>
      [...drafts.values()].flatMap(({ id, kind, text }) => (kind !== "tool" && /\S/.test(text) ? id : [])),
    ),
  );
  const { settled, queued } = useMemo(() => rowsOf(events), [events]);
  return useMemo(() => {
    const { drafts } = state.getState();
    const unfinished = writing.map(
      (key): Row => ({ key, kind: drafts.get(key)?.kind === "thinking" ? "thinking" : "message" }),
    );
    return [...settled, ...unfinished, statusRow, ...queued];
  }, [state, settled, writing, queued]);
}
