// The xterm.js setup that the live terminal and the recorded one share.
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal } from "@xterm/xterm";
import { ignoreQueries } from "./filters";
import { widths } from "./widths";

const font = { fontFamily: '"JetBrains Mono", ui-monospace, monospace', fontSize: 13 };

/**
 * Resolves when the font has loaded. xterm.js measures its cells only once, so wait for this before opening a terminal.
 */
export const fontsLoaded = Promise.allSettled(
  ["400", "700"].map((weight) => document.fonts.load(`${weight} ${font.fontSize}px ${font.fontFamily}`)),
);

export function newTerminal(): Terminal {
  const terminal = new Terminal({
    ...font,
    lineHeight: 1.15,
    // This equals what a snapshot holds (api.Backscroll), so that a new snapshot loses no lines.
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    macOptionClickForcesSelection: true,
    allowProposedApi: true,
    linkHandler: { activate: openLink },
  });
  terminal.loadAddon(new WebLinksAddon(openLink));
  terminal.unicode.register(widths);
  terminal.unicode.activeVersion = widths.version;
  ignoreQueries(terminal.parser);
  return terminal;
}

/** Scrolls a host element that is shorter than the grid, so that the cursor's row is in view. */
export function scrollToCursor({ element, rows, buffer }: Terminal, host: HTMLElement) {
  const rowHeight = (element?.offsetHeight ?? 0) / rows;
  const top = buffer.active.cursorY * rowHeight;
  host.scrollTop = Math.min(top, Math.max(host.scrollTop, top + rowHeight - host.clientHeight));
}

function openLink(_: MouseEvent, link: string) {
  if (/^https?:\/\//i.test(link)) open(link, "_blank", "noopener,noreferrer");
}
