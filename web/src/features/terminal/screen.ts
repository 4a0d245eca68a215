import type { Terminal } from "@xterm/xterm";
import { toUint8Array } from "js-base64";
import type { Frame, Screen, Size } from "../../api/types";
import { titleTranslator } from "./filters";

// Cancels a half-received sequence, resets the terminal and shows the cursor. This sequence is written like other
// output, so that no blank frame is drawn.
const reset = new TextEncoder().encode("\x18\x1bc\x1b[?25h");
const maxUnparsedBytes = 256 * 1024;

/** The core's limit on columns and rows. A damaged recording may contain any size, and each cell takes memory. */
export const maxGridSide = 1000;

const clampSide = (side: number) => Math.min(Math.max(Math.trunc(side) || 1, 1), maxGridSide);

/** Draws frames on a terminal, in order. The terminal always has the size that the server reports. */
export class ScreenWriter {
  private translate = titleTranslator();
  private unparsed = 0;
  /** The last snapshot, if nothing has been drawn after it. */
  private lastSnapshot?: Screen;

  constructor(private readonly terminal: Terminal) {}

  draw(frame: Frame): Promise<void> | void {
    switch (frame.name) {
      case "terminal.snapshot":
        return this.replace(frame.data);
      case "terminal.output":
        this.lastSnapshot = undefined;
        return this.write(toUint8Array(frame.data.data));
      case "terminal.size":
        this.lastSnapshot = undefined;
        return this.resize(frame.data);
    }
  }

  private async replace(screen: Screen) {
    const { lastSnapshot } = this;
    if (lastSnapshot?.data === screen.data && lastSnapshot.cols === screen.cols && lastSnapshot.rows === screen.rows)
      return;
    this.lastSnapshot = screen;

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

  /** Runs `step` once xterm.js, which parses asynchronously, has parsed everything that was written so far. */
  private afterParsed(step: () => void) {
    this.terminal.write("", step);
  }
}

/** How far the user has scrolled back. A new snapshot renumbers the lines, so the text there is recorded too. */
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
  // The scrollbar gets its new length in the next frame, and would clamp an earlier jump.
  requestAnimationFrame(() => terminal.scrollToLine(line >= 0 ? line : unmoved));
}
