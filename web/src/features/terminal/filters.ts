// Filters for terminal sequences. tmux answers the program's queries and also passes them on, so the page must not
// answer them a second time.
import type { IFunctionIdentifier, IParser } from "@xterm/xterm";

const csiQueries: IFunctionIdentifier[] = [
  { final: "c" }, // DA1
  { prefix: ">", final: "c" }, // DA2
  { prefix: "=", final: "c" }, // DA3
  { final: "n" }, // DSR and CPR
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" }, // DECRQM
  { prefix: "?", intermediates: "$", final: "p" },
  { prefix: ">", final: "q" }, // XTVERSION
  { prefix: "?", final: "u" }, // the keyboard protocol
  { final: "t" }, // window reports
];
const colourCodes = [4, 10, 11, 12];

/** Stops xterm.js from answering the program's queries. */
export function ignoreQueries(parser: IParser) {
  for (const query of csiQueries) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true); // DECRQSS
  for (const code of colourCodes) parser.registerOscHandler(code, (data) => data.includes("?"));
}

/**
 * Returns whether xterm.js generated this input while the user was only watching: a focus report, or a mouse move over
 * an unfocused terminal.
 */
export function isPassiveReport(data: string, focused: boolean): boolean {
  return data === "\x1b[I" || data === "\x1b[O" || (!focused && data.startsWith("\x1b[<35;"));
}

const esc = 0x1b;
const letterK = 0x6b;
const setTitle = new TextEncoder().encode("]2;");

/**
 * Returns a function that rewrites GNU screen's title sequence (ESC k), which xterm.js would print, to the standard
 * one.
 */
export function titleTranslator() {
  let lastByte: number | undefined;
  return (chunk: Uint8Array): Uint8Array[] => {
    const parts: Uint8Array[] = [];
    let from = 0;
    for (let index = chunk.indexOf(letterK); index >= 0; index = chunk.indexOf(letterK, index + 1)) {
      if ((index === 0 ? lastByte : chunk[index - 1]) !== esc) continue;
      parts.push(chunk.subarray(from, index), setTitle);
      from = index + 1;
    }
    lastByte = chunk.at(-1) ?? lastByte;
    return [...parts, chunk.subarray(from)].filter((part) => part.length > 0);
  };
}
