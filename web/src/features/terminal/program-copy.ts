// A program that captures the mouse handles selection itself, and asks the terminal to copy the text with OSC 52.
import type { Terminal } from "@xterm/xterm";
import { decode, isValid } from "js-base64";
import { reportFailure, showToast } from "../../state/page/alerts";
import { copyText } from "../../ui/clipboard";
import { plural } from "../../ui/format";

const clipboardCode = 52;

/** How soon after a key or click a copy must come. Browsers allow about five seconds. */
const gestureTimeout = 4000;

/**
 * Lets the program copy just after the user has pressed a key or clicked in the terminal. The program can never read
 * the clipboard.
 */
export function allowProgramCopy(terminal: Terminal, host: HTMLElement) {
  let lastGesture = Number.NEGATIVE_INFINITY;
  const noteGesture = () => {
    lastGesture = Date.now();
  };
  host.addEventListener("keydown", noteGesture, true);
  // A drag may end outside the terminal.
  host.addEventListener(
    "mousedown",
    () => addEventListener("mouseup", noteGesture, { once: true, capture: true }),
    true,
  );

  terminal.parser.registerOscHandler(clipboardCode, (request) => {
    // A request to read has "?" in place of the text.
    const encoded = request.slice(request.indexOf(";") + 1);
    const followsGesture = Date.now() - lastGesture < gestureTimeout && host.contains(document.activeElement);
    if (followsGesture && encoded && isValid(encoded)) void copy(decode(encoded));
    return true;
  });
}

async function copy(text: string) {
  try {
    await copyText(text);
    showToast(`The program copied ${plural([...text].length, "character")} to the clipboard.`);
  } catch (error) {
    reportFailure("The program could not copy to the clipboard", error);
  }
}
