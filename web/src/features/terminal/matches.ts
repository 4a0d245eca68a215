import type { Terminal } from "@xterm/xterm";

/** The search addon highlights this many matches, and counts no further. */
export const highlightLimit = 1000;

/**
 * Counts the case-insensitive matches of a text, and returns the index of the selected match, or -1 if none is
 * selected.
 */
export function countMatches(terminal: Terminal, text: string): { resultIndex: number; resultCount: number } {
  const buffer = terminal.buffer.active;
  const selected = terminal.getSelectionPosition()?.start;
  let content = "";
  let selectedAt = -1;
  for (let y = 0; y < buffer.length; y++) {
    const row = buffer.getLine(y);
    if (!row) continue;
    if (!row.isWrapped) content += "\n";
    if (y === selected?.y)
      selectedAt = content.length + row.translateToString(false, 0, selected.x).toLowerCase().length;
    content += row.translateToString(true).toLowerCase();
  }

  const requested = text.toLowerCase();
  const found = { resultIndex: -1, resultCount: 0 };
  for (
    let offset = content.indexOf(requested);
    requested && offset >= 0;
    offset = content.indexOf(requested, offset + 1)
  ) {
    if (offset === selectedAt) found.resultIndex = found.resultCount;
    found.resultCount++;
  }
  return found;
}
