import { expect, test } from "vitest";
import { logOf } from "./fixtures.test-data";
import { entriesOf } from "./log-entries";

test("a run of typing is one line, which never hides a failure", () => {
  const log = logOf(
    ["input.sent", { length: 2 }],
    ["input.sent", { length: 1, control: ["Enter"] }],
    ["input.sent", { length: 1, failed: "session_ended" }],
    ["input.sent", { length: 1 }],
    ["comet.seen", {}],
  );
  expect(entriesOf(log.toReversed()).map(({ key, text, failed }) => [key, text, failed])).toEqual([
    ["5", "comet.seen", false],
    ["4", "1 input, 1 byte", false],
    ["3", "Input not delivered (session_ended)", true],
    ["1", "2 inputs, 3 bytes, with Enter", false],
  ]);
});

test("a command can't turn its line around", () => {
  const log = logOf(["tool.started", { name: "bash", title: "echo \u202eok" }]);
  expect(entriesOf(log)[0]?.text).toBe("bash: echo \ufffdok");
});
