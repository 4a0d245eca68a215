import { expect, test } from "vitest";
import { titleTranslator } from "./quiet";

test("screen's title sequence becomes the usual one, wherever a chunk ends", () => {
  const bytes = new TextEncoder().encode("ok\x1bkmake\x1b\\kept");
  for (let cut = 0; cut <= bytes.length; cut++) {
    const translate = titleTranslator();
    const parts = [...translate(bytes.subarray(0, cut)), ...translate(bytes.subarray(cut))];
    expect(parts.map((part) => new TextDecoder().decode(part)).join("")).toBe("ok\x1b]2;make\x1b\\kept");
  }
});
