import type { Terminal } from "@xterm/xterm";

/** The search addon highlights this many matches, and counts no further. */
export const highlightLimit = 1000;

/** Counts every match of a text, in any case, and finds which of them is selected (-1 for none). */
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

  const wanted = text.toLowerCase();
  const found = { resultIndex: -1, resultCount: 0 };
  for (let at = content.indexOf(wanted); wanted && at >= 0; at = content.indexOf(wanted, at + 1)) {
    if (at === selectedAt) found.resultIndex = found.resultCount;
    found.resultCount++;
  }
  return found;
}
