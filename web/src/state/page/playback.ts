/**
 * Each shown pane adds a function that returns its next change after a time. Playback uses them to
 * skip idle periods.
 */
export const changeSources = new Set<(time: number) => number>();

export function addChangeSource(nextChange: (time: number) => number): () => void {
  changeSources.add(nextChange);
  return () => changeSources.delete(nextChange);
}

/** A ref to the controls of the shown timeline, for keyboard shortcuts and the palette. */
export const timelineControls: { current: { step(by: 1 | -1): void; togglePlaying(): void } | null } = {
  current: null,
};
