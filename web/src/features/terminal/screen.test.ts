import type { Terminal } from "@xterm/xterm";
import { expect, test, vi } from "vitest";
import { ScreenWriter } from "./screen";

test("a frame's size is clamped to the limits of the grid", () => {
  const resize = vi.fn();
  const standIn = { resize, write: (_: string, then: () => void) => then() };
  const screen = new ScreenWriter(standIn as unknown as Terminal);
  for (const side of [80, 65_535, 0, -1, 2.5]) screen.draw({ name: "terminal.size", data: { cols: side, rows: side } });
  expect(resize.mock.calls).toEqual([80, 1000, 1, 1, 2].map((side) => [side, side]));
});
