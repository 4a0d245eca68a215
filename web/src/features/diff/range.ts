import { type Checkpoint, formatTurns } from "../../state/derived/checkpoints";

/**
 * The ids of two checkpoints. Without `from`, the diff starts at the base. Without `to`, it ends at
 * the current files.
 */
export interface Range {
  from?: string;
  to?: string;
}

export const isAllWork = ({ from, to }: Range) => !from && !to;

/** Returns each turn's name and, if it changed files, its range. Turns that were saved together share one entry. */
export function turnRanges(checkpoints: readonly Checkpoint[], turns: number): { name: string; range?: Range }[] {
  const byTurn = new Map<number, Checkpoint[]>();
  for (const checkpoint of checkpoints) {
    for (const turn of checkpoint.turns ?? []) byTurn.set(turn, [...(byTurn.get(turn) ?? []), checkpoint]);
  }
  const entries: { turns: number[]; range?: Range }[] = [];
  for (let turn = 1; turn <= turns; turn++) {
    const saved = byTurn.get(turn);
    const range = saved && { from: saved[0]?.previous, to: saved.at(-1)?.id };
    const last = entries.at(-1);
    if (range && last?.range && sameRange(last.range, range)) last.turns.push(turn);
    else entries.push({ turns: [turn], range });
  }
  return entries.map(({ turns, range }) => ({ name: formatTurns(turns).replace("t", "T"), range }));
}

export const sameRange = (a: Range, b: Range) => a.from === b.from && a.to === b.to;
