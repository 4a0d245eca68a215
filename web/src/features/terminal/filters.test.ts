import fc from "fast-check";
import { expect, test } from "vitest";
import { titleTranslator } from "./filters";

test("screen's title sequence becomes the usual one, wherever a chunk ends", () => {
  const bytes = new TextEncoder().encode("ok\x1bkmake\x1b\\kept");
  for (let cut = 0; cut <= bytes.length; cut++) {
    const translate = titleTranslator();
    const parts = [...translate(bytes.subarray(0, cut)), ...translate(bytes.subarray(cut))];
    expect(parts.map((part) => new TextDecoder().decode(part)).join("")).toBe("ok\x1b]2;make\x1b\\kept");
  }
});

test("no other byte changes, however the output is cut up", () => {
  const chunk = fc.array(fc.constantFrom("\x1b", "k", "a", "é"), { maxLength: 5 }).map((signs) => signs.join(""));
  const property = fc.property(fc.array(chunk), (chunks) => {
    const translate = titleTranslator();
    const parts = chunks.flatMap((text) => translate(Buffer.from(text)));
    expect(Buffer.concat(parts).toString()).toBe(chunks.join("").replaceAll("\x1bk", "\x1b]2;"));
  });
  fc.assert(property);
});
