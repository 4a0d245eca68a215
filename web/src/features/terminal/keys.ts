// xterm.js sends xterm's key sequences, but a session's programs expect tmux's sequences, as their TERM variable says.
// This file covers the keys where they differ.

type Key = Pick<KeyboardEvent, "key" | "shiftKey" | "altKey" | "ctrlKey" | "metaKey">;

/** Returns what to send for a key, or undefined if xterm.js gets it right. */
export function keySequence({ key, shiftKey, altKey, ctrlKey, metaKey }: Key, fullScreen: boolean): string | undefined {
  if (metaKey) return undefined;
  const modifiers = 1 + (shiftKey ? 1 : 0) + (altKey ? 2 : 0) + (ctrlKey ? 4 : 0);
  const plain = modifiers === 1;
  const onlyShift = modifiers === 2;
  switch (key) {
    case "Home":
      return plain ? "\x1b[1~" : undefined;
    case "End":
      return plain ? "\x1b[4~" : undefined;
    case "Insert":
      // Shift+Insert pastes and Ctrl+Insert copies, so neither is sent to the program.
      return altKey || (shiftKey && ctrlKey) ? `\x1b[2;${modifiers}~` : undefined;
    case "PageUp":
    case "PageDown":
      // With Shift alone these keys scroll, except in a full-screen program, which has no scrollback.
      if (plain || (onlyShift && !fullScreen)) return undefined;
      return `\x1b[${key === "PageUp" ? 5 : 6};${modifiers}~`;
    case "Enter":
      // Shift+Enter sends a line feed (Ctrl+J). Agents treat it as a new line in the prompt, and shells treat it as
      // Enter.
      return onlyShift ? "\n" : undefined;
    default:
      return undefined;
  }
}
