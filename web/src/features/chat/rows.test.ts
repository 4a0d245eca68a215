import { expect, test } from "vitest";
import { logOf } from "../../state/events/fixtures.test-data";
import { rowsOf } from "./rows";

test("a queued message comes last, and moves to where the agent received it", () => {
  const log = logOf(
    ["message.created", { id: "mine", role: "user", text: "And then?" }],
    ["message.created", { id: "reply", role: "assistant", text: "Done" }],
    ["message.settled", { id: "mine", state: "uncertain" }],
  );
  expect(rowsOf(log.slice(0, 2))).toMatchObject({ settled: [{ key: "reply" }], queued: [{ key: "mine" }] });
  expect(rowsOf(log)).toMatchObject({
    settled: [{ key: "reply" }, { key: "mine", delivery: { state: "uncertain" } }],
    queued: [],
  });
});

test("a tool call shows how it was approved, and is cancelled when its session ends", () => {
  const log = logOf(
    ["tool.started", { id: "ruled" }],
    ["tool.allowed", { tool_id: "ruled", rule_id: "r" }],
    ["tool.started", { id: "asked" }],
    ["escalation.opened", { id: "e", kind: "approval", tool_id: "asked" }],
    ["escalation.closed", { id: "e", state: "answered", answer: { decision: "deny", text: "No" } }],
    ["tool.finished", { id: "asked", outcome: "denied" }],
    ["session.ended", { reason: "lost" }],
  );
  expect(rowsOf(log).settled).toMatchObject([
    { approval: "Allowed by a rule", result: { outcome: "cancelled" } },
    { approval: "Denied: No", asking: false, result: { outcome: "denied" } },
    { title: "The session ended: lost" },
  ]);
});

test("each turn shows its last plan", () => {
  const log = logOf(["plan.updated", {}], ["plan.updated", {}], ["turn.finished", {}], ["plan.updated", {}]);
  expect(rowsOf(log).settled.map(({ key }) => key)).toEqual(["2", "4"]);
});

test("events whose beginning is on an earlier page make no rows", () => {
  const log = logOf(
    ["message.settled", { id: "m" }],
    ["escalation.closed", { id: "e" }],
    ["tool.finished", { id: "t" }],
  );
  expect(rowsOf(log)).toEqual({ settled: [], queued: [] });
});

test("a rewind hides the messages delivered in the rewound range, and an undo shows them again", () => {
  const log = logOf(
    ["message.created", { id: "early", role: "user", text: "Queued during the turn before" }],
    ["message.created", { id: "kept", role: "assistant", text: "One" }],
    ["message.settled", { id: "early", state: "delivered" }],
    ["message.created", { id: "gone", role: "assistant", text: "Two" }],
    ["rewind.finished", { conversation: true, taken_back: [{ after: 2, through: 4 }] }],
    ["rewind.finished", { conversation: true, taken_back: [{ after: 4, through: 5 }] }],
  );
  expect(rowsOf(log.slice(0, 5))).toMatchObject({ settled: [{ key: "kept" }, { kind: "note" }], queued: [] });
  expect(rowsOf(log).settled.map(({ key }) => key)).toEqual(["kept", "early", "gone", "6"]);
});

test("every question of one tool call shows, with its options and its whole answer", () => {
  const long = "Linux, ".repeat(40);
  const log = logOf(
    ["tool.started", { id: "ask" }],
    ["escalation.opened", { id: "1", kind: "question", tool_id: "ask", title: "Where?", detail: "Where?\n\nLinux: x" }],
    ["escalation.closed", { id: "1", state: "answered", answer: { decision: "answer", text: long } }],
    ["escalation.opened", { id: "2", kind: "question", tool_id: "ask", title: "When?", detail: "When?" }],
    ["escalation.closed", { id: "2", state: "answered", answer: { decision: "answer", text: "Now" } }],
  );
  expect(rowsOf(log).settled).toMatchObject([
    { kind: "tool", asking: false },
    { title: "Where?", detail: `Linux: x\n\nAnswered: ${long}` },
    { title: "When?", detail: "Answered: Now" },
  ]);
});
