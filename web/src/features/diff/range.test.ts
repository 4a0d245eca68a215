import { expect, test } from "vitest";
import { checkpointsOf, filesAt } from "../../state/checkpoints";
import { logOf } from "../../state/fixtures.test-data";
import { turnRanges } from "./range";

const log = logOf(
  ["turn.started", {}],
  ["checkpoint.created", { id: "a" }],
  ["checkpoint.created", { id: "b", previous: "a", turns: [1] }],
  ["checkpoint.created", { id: "c", previous: "b", turns: [1] }],
  ["rewind.finished", { checkpoint: "b" }],
  ["checkpoint.created", { id: "d", previous: "b", turns: [3, 4] }],
);

test("a turn's diff spans its checkpoints, and turns that were saved together share one", () => {
  expect(turnRanges(checkpointsOf(log), 4)).toEqual([
    { name: "Turn 1", range: { from: "a", to: "c" } },
    { name: "Turn 2", range: undefined },
    { name: "Turns 3–4", range: { from: "b", to: "d" } },
  ]);
});

test("the files at a moment are those last saved, or put back", () => {
  expect(log.map(({ seq }) => filesAt(log, { time: 0, seq }))).toEqual(["a", "a", "b", "c", "b", "d"]);
});
