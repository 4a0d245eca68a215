import type { Terminal } from "@xterm/xterm";
import { toUint8Array } from "js-base64";
import type { Frame, Screen, Size } from "../../api/types";
import { titleTranslator } from "./filters";

// Cancel a half-received sequence, reset, and show the cursor. In band, so that no blank frame is drawn.
const reset = new TextEncoder().encode("\x18\x1bc\x1b[?25h");
const maxUnparsedBytes = 256 * 1024;
/** The core's limit on a side of the grid. A damaged recording may name any size, and each cell takes memory. */
export const maxGridSide = 1000;
const clampSide = (side: number) => Math.min(Math.max(Math.trunc(side) || 1, 1), maxGridSide);

/** Draws frames on a terminal, in order. Its grid is always the server's. */
export class ScreenWriter {
  private translate = titleTranslator();
  private unparsed = 0;
  /** The snapshot on show, if nothing has been drawn over it. */
  private untouched?: Screen;

  constructor(private readonly terminal: Terminal) {}

  draw(frame: Frame): Promise<void> | void {
    switch (frame.name) {
      case "terminal.snapshot":
        return this.replace(frame.data);
      case "terminal.output":
        this.untouched = undefined;
        return this.write(toUint8Array(frame.data.data));
      case "terminal.size":
        this.untouched = undefined;
        return this.resize(frame.data);
    }
  }

  private async replace(screen: Screen) {
    const { untouched } = this;
    if (untouched?.data === screen.data && untouched.cols === screen.cols && untouched.rows === screen.rows) return;
    this.untouched = screen;

    let position: ScrollPosition | undefined;
    this.afterParsed(() => {
      position = scrollPositionOf(this.terminal);
    });
    this.terminal.write(reset);
    this.resize(screen);
    this.translate = titleTranslator();
    const written = this.write(toUint8Array(screen.data));
    this.afterParsed(() => position && restoreScroll(position, this.terminal));
    await written;
  }

  private resize({ cols, rows }: Size) {
    this.afterParsed(() => this.terminal.resize(clampSide(cols), clampSide(rows)));
  }

  private write(bytes: Uint8Array): Promise<void> | void {
    for (const part of this.translate(bytes)) this.terminal.write(part);
    this.unparsed += bytes.length;
    if (this.unparsed < maxUnparsedBytes) return;
    this.unparsed = 0;
    return new Promise((resolve) => {
      this.afterParsed(resolve);
      setTimeout(resolve, 5000); // a terminal that is disposed of meanwhile never calls back
    });
  }

  /** xterm.js parses later than it is written to. This runs once all that was written so far is parsed. */
  private afterParsed(step: () => void) {
    this.terminal.write("", step);
  }
}

/** Where a reader has scrolled back to. A new snapshot numbers its lines afresh, so the text is kept too. */
interface ScrollPosition {
  above: number;
  text: string;
}

function textAt({ buffer }: Terminal, line: number): string {
  return [0, 1, 2].map((row) => buffer.active.getLine(line + row)?.translateToString(true)).join("\n");
}

function scrollPositionOf(terminal: Terminal): ScrollPosition | undefined {
  const { baseY, viewportY } = terminal.buffer.active;
  return viewportY < baseY ? { above: baseY - viewportY, text: textAt(terminal, viewportY) } : undefined;
}

function restoreScroll({ above, text }: ScrollPosition, terminal: Terminal) {
  const unmoved = Math.max(0, terminal.buffer.active.baseY - above);
  let line = unmoved;
  while (line >= 0 && textAt(terminal, line) !== text) line--;
  // The scrollbar learns the new length at the next frame, and would clamp a jump made before it.
  requestAnimationFrame(() => terminal.scrollToLine(line >= 0 ? line : unmoved));
}
