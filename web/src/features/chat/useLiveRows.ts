import { useMemo } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { now, type Row, rowsOf } from "./rows";
import type { Transcript } from "./transcript";

export function useRows({ state }: Transcript) {
  const events = useStore(state, ({ events }) => events);
  // Only the row that is being written hears of each delta.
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
    return [...settled, ...unfinished, now, ...queued];
  }, [state, settled, writing, queued]);
}
