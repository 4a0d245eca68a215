/** Each pane on show says when it next changes after a time, so that playing can skip what is idle. */
export const pacers = new Set<(time: number) => number>();

export function pace(nextChange: (time: number) => number): () => void {
  pacers.add(nextChange);
  return () => pacers.delete(nextChange);
}

/** The strip that is on show, for the keys and the palette. */
export const strip: { current: { step(by: 1 | -1): void; togglePlaying(): void } | null } = { current: null };
