import fc from "fast-check";
import { expect, test } from "vitest";
import { type Checkpoint, checkpointAt, checkpointsOf } from "../../state/derived/checkpoints";
import { logOf } from "../../state/events/fixtures.test-data";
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

test("the checkpoint at a moment is the one last saved or restored", () => {
  expect(log.map(({ seq }) => checkpointAt(log, { time: 0, seq }))).toEqual(["a", "a", "b", "c", "b", "d"]);
});

test("however turns were saved, each is named once, with a range that spans its checkpoints", () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(2), fc.nat(2))), (strides) => {
    let turn = 1;
    const checkpoints = strides.map(([skipped, more], index) => {
      const first = turn + skipped;
      turn = first + more;
      return { id: `${index + 1}`, previous: `${index}`, turns: Array.from({ length: more + 1 }, (_, n) => first + n) };
    });
    const named = turnRanges(checkpoints as Checkpoint[], turn).flatMap(({ name, range }) => {
      const [first, last = first] = name.match(/\d+/g)?.map(Number) ?? [];
      return Array.from({ length: last - first + 1 }, (_, n) => ({ turn: first + n, range }));
    });
    const expected = Array.from({ length: turn }, (_, n) => {
      const own = checkpoints.filter(({ turns }) => turns.includes(n + 1));
      return { turn: n + 1, range: own[0] && { from: own[0].previous, to: own.at(-1)?.id } };
    });
    expect(named).toEqual(expected);
  });
  fc.assert(property);
});
