// How many cells a character takes. The shell and tmux ask the C library, so this follows the rules of its wcwidth.
// xterm.js has tables only up to Unicode 11, while the browser's own Unicode properties stay current.
import type { IUnicodeVersionProvider } from "@xterm/xterm";

type Width = 0 | 1 | 2;

/** Marks, format characters, and the vowels and final consonants of Hangul. */
const invisible = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff\ud7b0-\ud7ff]/u;
/** The format characters that are drawn: the soft hyphen, and signs that go before a number. */
const drawnFormat = /[\u00ad\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u{110bd}\u{110cd}]/u;
/** A flag is two regional indicators of one cell each. */
const emoji = /(?!\p{Regional_Indicator})\p{Emoji_Presentation}/u;

/** East Asian wide and full-width characters, for which regular expressions have no property. */
const wideRanges: [first: number, last: number][] = [
  [0x1100, 0x115f], // Hangul initial consonants
  [0x2329, 0x232a], // angle brackets
  [0x2e80, 0x303e], // CJK radicals and punctuation
  [0x3041, 0xa4cf], // kana, CJK ideographs, Yi
  [0xa960, 0xa97f], // more Hangul initial consonants
  [0xac00, 0xd7a3], // Hangul syllables
  [0xf900, 0xfaff], // CJK compatibility ideographs
  [0xfe10, 0xfe19], // vertical forms
  [0xfe30, 0xfe6f], // CJK compatibility forms and small forms
  [0xff01, 0xff60], // full-width forms
  [0xffe0, 0xffe6], // full-width signs
  [0x16fe0, 0x1b2ff], // Tangut, Khitan, more kana, Nushu
  [0x1f200, 0x1f2ff], // enclosed ideographs
  [0x20000, 0x3fffd], // more CJK ideographs
];

function lookUp(codePoint: number): Width {
  const character = String.fromCodePoint(codePoint);
  if (invisible.test(character)) return drawnFormat.test(character) ? 1 : 0;
  const wide = emoji.test(character) || wideRanges.some(([first, last]) => first <= codePoint && codePoint <= last);
  return wide ? 2 : 1;
}

/** Holds each code point's width plus one, so that zero means "not looked up yet". */
const cache = new Uint8Array(0x20000);

function widthOf(codePoint: number): Width {
  if (codePoint < 0xa0) return codePoint >= 0x20 && codePoint < 0x7f ? 1 : 0;
  if (codePoint >= cache.length) return lookUp(codePoint);
  cache[codePoint] ||= lookUp(codePoint) + 1;
  return (cache[codePoint] - 1) as Width;
}

export const widths: IUnicodeVersionProvider = {
  version: "wcwidth",
  wcwidth: widthOf,
  // xterm.js expects the width shifted left by one. The lowest bit says that the character joins the previous cell.
  charProperties(codePoint, preceding) {
    const width = widthOf(codePoint);
    const precedingWidth = (preceding >> 1) & 3;
    return width === 0 && precedingWidth > 0 ? (precedingWidth << 1) | 1 : width << 1;
  },
};
