// tmux has already answered the program's questions, and passes them on. A viewer must only watch.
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

export function ignoreQueries(parser: IParser) {
  for (const query of csiQueries) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true); // DECRQSS
  for (const code of colourCodes) parser.registerOscHandler(code, (data) => data.includes("?"));
}

/** Whether xterm.js made this up for someone who is only looking: a focus report, or a mouse passing over. */
export function isPassiveReport(data: string, focused: boolean): boolean {
  return data === "\x1b[I" || data === "\x1b[O" || (!focused && data.startsWith("\x1b[<35;"));
}

const esc = 0x1b;
const letterK = 0x6b;
const setTitle = new TextEncoder().encode("]2;");

/** Turns screen's title sequence, ESC k, which xterm.js would print, into the usual one. */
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
