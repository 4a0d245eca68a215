import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { ExactText } from "./ExactText";
import { printable } from "./format";

const trickyCharacter = fc.constantFrom(..."a \n\t\0\x1b\x7f\x85\xa0\u200b\u2028\u202e\u2066\ufeff世🪝\u{e0041}");
const text = fc.string({ unit: trickyCharacter });

test("a path is shown on one line, in its own order, and can be read back", () => {
  fc.assert(
    fc.property(text, (path) => {
      expect(printable(path)).not.toMatch(/[\p{Cc}\p{Bidi_Control}\u2028]/u);
      expect(JSON.parse(`"${printable(path)}"`)).toBe(path);
    }),
  );
});

test("a command that awaits approval shows every character, in order", () => {
  fc.assert(
    fc.property(text, (command) => {
      const markup = renderToStaticMarkup(createElement(ExactText, { text: command }));
      expect(markup).not.toMatch(/[^ -~\n\t世🪝]/u);
      const spelled = (_: string, names: string) =>
        String.fromCodePoint(...names.split(" ").map((name) => Number.parseInt(name.slice(2), 16)));
      expect(markup.replace(/<span class="invisible"[^>]*>([^<]*)/g, spelled).replace(/<[^>]*>/g, "")).toBe(command);
    }),
  );
});
