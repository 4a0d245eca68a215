import { expect, test } from "vitest";
import { logOf } from "./fixtures.test-data";
import { toLogEntries } from "./log-entries";

test("consecutive inputs share one line, but a failed input has its own", () => {
  const log = logOf(
    ["input.sent", { length: 2 }],
    ["input.sent", { length: 1, control: ["Enter"] }],
    ["input.sent", { length: 1, failed: "session_ended" }],
    ["input.sent", { length: 1 }],
    ["comet.seen", {}],
  );
  expect(toLogEntries(log.toReversed()).map(({ key, text, failed }) => [key, text, failed])).toEqual([
    ["5", "comet.seen", false],
    ["4", "1 input, 1 byte", false],
    ["3", "Input not delivered (session_ended)", true],
    ["1", "2 inputs, 3 bytes, with Enter", false],
  ]);
});

test("a bidi control in a command is replaced", () => {
  const log = logOf(["tool.started", { name: "bash", title: "echo \u202eok" }]);
  expect(toLogEntries(log)[0]?.text).toBe("bash: echo \ufffdok");
});

test("a moved repository is described with its new path", () => {
  const log = logOf(["repo.moved", { repo: "/code/store" }]);
  expect(toLogEntries(log)[0]?.text).toBe("Repository moved to /code/store");
});
