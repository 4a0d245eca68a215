/** Each pane on show says when it next changes after a time, so that playing can skip what is idle. */
export const changeSources = new Set<(time: number) => number>();

export function addChangeSource(nextChange: (time: number) => number): () => void {
  changeSources.add(nextChange);
  return () => changeSources.delete(nextChange);
}

/** The strip that is on show, for the keys and the palette. */
export const timelineControls: { current: { step(by: 1 | -1): void; togglePlaying(): void } | null } = {
  current: null,
};
