import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import { createStore } from "zustand";
import { client } from "../../api/client";
import { KeyboardConnection } from "../../api/keyboard";
import { problemOf, wasUnanswered } from "../../api/problem";
import type { Frame, Input, Problem, Size } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { useConnection } from "../../state/connection/feed";
import { hasCapability, isLive } from "../../state/derived/session";
import { reportOutcome } from "../../state/page/alerts";
import { useSessions } from "../../state/sessions/store";
import { copyText } from "../../ui/clipboard";
import { handleComposition } from "./composition";
import { isPassiveReport } from "./filters";
import { InputQueue } from "./input-queue";
import { keySequence } from "./keys";
import { highlightLimit } from "./matches";
import { allowProgramCopy } from "./program-copy";
import { maxGridSide, ScreenWriter } from "./screen";
import { newTerminal, scrollToCursor } from "./xterm";

export interface TerminalViewState {
  /** The terminal's size on the server. It is undefined until the first snapshot. */
  grid?: Size;
  /** The size that would fill this view. */
  fitSize?: Size;
  focused: boolean;
  /**
   * Set if the view got the focus from a page load. It then does not resize the terminal until the user types or
   * clicks.
   */
  passive?: boolean;
  /** How many times Find was requested since it was last closed. Each request focuses the search field. */
  findRequests: number;
  /** Whether the core answered input with 501, which means that the session's runtime accepts no input. */
  refused: boolean;
  undelivered?: { at: number; title: string; problem: Pick<Problem, "detail" | "hint"> };
}

const resizeDelay = 80;
const minWarningDuration = 8000;

export const sameSize = (a?: Size, b?: Size) => a?.cols === b?.cols && a?.rows === b?.rows;

/** One session's live terminal in this browser tab. It outlives the component that shows it. */
export class TerminalView {
  readonly state = createStore<TerminalViewState>(() => ({ focused: false, findRequests: 0, refused: false }));
  readonly search = new SearchAddon({ highlightLimit });
  readonly terminal = newTerminal();

  private readonly element = document.createElement("div");
  private readonly fit = new FitAddon();
  private readonly screen = new ScreenWriter(this.terminal);
  private readonly queue = new InputQueue({
    connected: () => useConnection.getState().state !== "disconnected",
    send: (input, key) => this.deliver(input, key),
    failed: (error) => this.reportUndelivered(error),
  });
  private readonly keyboard: KeyboardConnection;
  private requestedSize?: Size;
  private resizing = false;
  private cursorRow?: number;

  constructor(readonly sessionId: string) {
    this.keyboard = new KeyboardConnection(sessionId);
    this.element.className = "terminal-grid";
    for (const addon of [this.fit, this.search]) this.terminal.loadAddon(addon);
  }

  /** Shows the terminal in `host`, until the returned function is called. */
  attach(host: HTMLElement): () => void {
    host.append(this.element);
    if (!this.terminal.element) this.open();
    this.measure();
    this.cursorRow = undefined;

    let settling: ReturnType<typeof setTimeout>;
    const observer = new ResizeObserver(() => {
      clearTimeout(settling);
      settling = setTimeout(() => this.measure(), resizeDelay);
    });
    observer.observe(this.element);
    return () => {
      clearTimeout(settling);
      observer.disconnect();
      this.terminal.blur();
      this.keyboard.close();
      this.element.remove();
    };
  }

  show(frame: Frame) {
    if (frame.name === "terminal.snapshot" || frame.name === "terminal.size") {
      const first = !this.state.getState().grid;
      const { cols, rows } = frame.data;
      this.state.setState({ grid: { cols, rows } });
      if (first && this.state.getState().focused) void this.requestResize();
    }
    return this.screen.draw(frame);
  }

  /** Focuses the terminal, and sends the keys that were typed while it was loading. */
  focus(typedAhead: string, passive = false) {
    this.state.setState({ passive });
    this.terminal.focus();
    if (typedAhead) this.terminal.input(typedAhead.replaceAll("\n", "\r"));
  }

  focusAndFill() {
    this.terminal.focus();
    this.resizeToFit();
  }

  /** Makes this the view that sets the terminal's size. */
  private resizeToFit() {
    if (this.state.getState().passive) this.state.setState({ passive: false });
    void this.requestResize();
  }

  find() {
    this.state.setState(({ findRequests }) => ({ findRequests: findRequests + 1 }));
  }

  copySelection() {
    const text = this.terminal.getSelection();
    if (text) void reportOutcome("Could not copy", copyText(text));
  }

  /**
   * Handles the page's own shortcuts, and returns whether the key was a shortcut. Shortcuts are not sent to the
   * program.
   */
  handleShortcut(event: KeyboardEvent): boolean {
    if (event.ctrlKey && event.code === "Backquote") return true;
    if (!(event.metaKey || (event.ctrlKey && event.shiftKey)) || event.type !== "keydown") return false;
    const key = event.key.toLowerCase();
    if (key === "f") this.find();
    else if (key === "c") this.copySelection();
    else return false;
    event.preventDefault();
    return true;
  }

  /** Asks the server to resize the terminal to fill this view. */
  async requestResize() {
    const { grid, fitSize, passive } = this.state.getState();
    if (passive || this.resizing || !grid || !fitSize || !this.isAllowed("resize")) return;
    if (sameSize(grid, fitSize)) {
      this.requestedSize = fitSize;
      return;
    }
    this.resizing = true;
    this.requestedSize = fitSize;
    const params = { path: { id: this.sessionId } };
    // On failure the size stays as it is, and the next key tries again.
    await client.POST("/sessions/{id}/resize", { params, body: fitSize }).catch(() => {});
    this.resizing = false;
    if (!sameSize(fitSize, this.state.getState().fitSize)) await this.requestResize();
  }

  private open() {
    const { terminal, element } = this;
    terminal.open(element);
    const textarea = terminal.textarea as HTMLTextAreaElement;

    const type = (keys: string) => {
      if (!isPassiveReport(keys, this.state.getState().focused)) this.send({ keys, mode: "literal" });
    };
    terminal.onData(type);
    terminal.onRender(() => this.followCursor());
    // The oldest mouse protocol sends raw bytes. Input must be text, so that protocol works only in the first 95
    // columns and rows.
    terminal.onBinary((report) => /^\p{ASCII}*$/u.test(report) && type(report));
    handleComposition(element, textarea, (text) => terminal.input(text));
    terminal.attachCustomKeyEventHandler((event) => !this.handleShortcut(event) && !this.handleKey(event));
    allowProgramCopy(terminal, element);
    element.addEventListener("paste", (event) => this.paste(event), true);

    // xterm.js takes the focus only on a click in its grid, which may be smaller than this element.
    element.addEventListener("click", () => this.focusAndFill());
    textarea.addEventListener("blur", () => this.state.setState({ focused: false, passive: false }));
    textarea.addEventListener("focus", () => {
      this.state.setState({ focused: true });
      if (this.isAllowed("input")) this.keyboard.open();
      void this.requestResize();
    });
  }

  private measure() {
    // Measure without scrollbars, because a grid that fits needs no scrollbars.
    const host = this.element.parentElement;
    host?.style.setProperty("overflow", "hidden");
    const fits = this.fit.proposeDimensions();
    host?.style.removeProperty("overflow");
    if (!fits || !(fits.cols >= 10 && fits.rows >= 2)) return;
    const fitSize = { cols: Math.min(fits.cols, maxGridSide), rows: Math.min(fits.rows, maxGridSide) };
    const before = this.state.getState();
    if (sameSize(fitSize, before.fitSize)) return;
    this.state.setState({ fitSize });
    if (before.focused || (this.requestedSize && sameSize(this.requestedSize, before.grid))) void this.requestResize();
  }

  /** If the grid is taller than this view, scrolls to the cursor when it moves to another row. */
  private followCursor() {
    const { rows, buffer } = this.terminal;
    const host = this.element.parentElement;
    if (!host || buffer.active.cursorY === this.cursorRow) return;
    this.cursorRow = buffer.active.cursorY;
    if (rows > (this.state.getState().fitSize?.rows ?? rows)) scrollToCursor(this.terminal, host);
  }

  /** Sends a key for which xterm.js would send the wrong sequence, and returns whether it sent the key. */
  private handleKey(event: KeyboardEvent): boolean {
    const code = keySequence(event, this.terminal.buffer.active.type === "alternate");
    if (code === undefined) return false;
    event.preventDefault();
    if (event.type === "keydown") this.terminal.input(code);
    return true;
  }

  /** Sends pasted text in paste mode, because only tmux knows whether the program wants bracketed paste. */
  private paste(event: ClipboardEvent) {
    event.preventDefault();
    event.stopPropagation();
    const keys = event.clipboardData?.getData("text/plain").replace(/\r\n?/g, "\n");
    if (!keys) return;
    this.terminal.scrollToBottom();
    this.send({ keys, mode: "paste" });
  }

  private send(input: Input) {
    if (!this.isAllowed("input") || this.state.getState().refused) return;
    this.queue.push(input);
    this.keyboard.open();
    this.resizeToFit();
  }

  private async deliver(input: Input, key: string) {
    await this.keyboard.type(input, key);
    // Later input clears the warning, but not so soon that a user who types fast would miss it.
    const { undelivered } = this.state.getState();
    if (undelivered && Date.now() - undelivered.at > minWarningDuration)
      this.state.setState({ undelivered: undefined });
  }

  private reportUndelivered(error?: unknown) {
    if (error && problemOf(error).status === 501) return this.state.setState({ refused: true });
    const uncertain = wasUnanswered(error) || problemOf(error).code === "input_uncertain";
    const title = uncertain ? "Your input may not have arrived" : "Your input was not sent";
    const problem = error ? problemOf(error) : { detail: "the page was disconnected, and will not send it later" };
    this.state.setState({ undelivered: { title, problem, at: Date.now() } });
  }

  private isAllowed(capability: "input" | "resize") {
    const session = useSessions.getState().byId.get(this.sessionId);
    return canWrite() && session !== undefined && isLive(session) && hasCapability(session, capability);
  }
}
