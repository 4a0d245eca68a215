import { expect, test } from "vitest";
import type { Session } from "../../api/types";
import { waitReason } from "../derived/session";
import { created, logOf } from "./fixtures.test-data";
import { reduceSessions } from "./reduce-sessions";

const worktree = { path: "/data/w", branch: "andon/fix", base: "main", base_commit: "abc" };

test("a session is rebuilt from its events alone", () => {
  const sessions = reduceSessions(
    new Map(),
    logOf(
      created,
      ["session.assigned", { worker: "local" }],
      ["worktree.created", { repo: "/top", worktree, notices: [".env was not copied"] }],
      ["session.launched", { capabilities: ["input"], port: 4000 }],
      ["session.status", { status: "idle", guessed: true }],
      ["worktree.changed", { files: 1, additions: 2, deletions: 3 }],
    ),
  );
  expect(sessions.get("s")).toMatchObject({
    seq: 6,
    title: "Fix",
    repo: "/top",
    worker: "local",
    worktree,
    notices: [".env was not copied"],
    capabilities: ["input"],
    status: "idle",
    status_guessed: true,
    changes: { files: 1, additions: 2, deletions: 3 },
  });
});

test("events that a listing already holds are skipped", () => {
  const log = logOf(created, ["session.status", { status: "working" }], ["session.status", { status: "idle" }]);
  const listed = reduceSessions(new Map(), log);
  expect(reduceSessions(listed, log.slice(0, 2))).toBe(listed);
});

test("typing, and events of a later release, change nothing", () => {
  const log = logOf(created, ["input.sent", { mode: "literal", length: 1 }], ["comet.seen", {}]);
  const listed = reduceSessions(new Map(), log.slice(0, 1));
  expect(reduceSessions(listed, log.slice(1))).toBe(listed);
});

test("resuming clears how a session ended", () => {
  const log = logOf(
    created,
    ["session.ended", { reason: "exited", exit_code: 2, error: "no" }],
    ["session.resumed", {}],
  );
  expect(reduceSessions(new Map(), log.slice(0, 2)).get("s")).toMatchObject({
    status: "ended",
    exit_code: 2,
    error: "no",
  });
  expect(reduceSessions(new Map(), log).get("s")).toEqual({
    ...reduceSessions(new Map(), log.slice(0, 1)).get("s"),
    seq: 3,
  });
});

test("a removed session stays gone", () => {
  const log = logOf(created, ["session.removed", {}], ["worktree.changed", { files: 0 }]);
  expect(reduceSessions(new Map(), log).size).toBe(0);
});

test("a turn updates a session's activity, escalations, usage and finished flag", () => {
  const log = logOf(
    created,
    ["turn.started", {}],
    ["tool.started", { id: "t", title: "make" }],
    ["escalation.opened", { id: "e", kind: "approval", title: "Wants to run a command", detail: "make" }],
    ["usage.added", { input_tokens: 5, output_tokens: 1, cost_usd: null }],
    ["escalation.closed", { id: "e", state: "answered" }],
    ["usage.added", { input_tokens: 5, output_tokens: 1, cost_usd: 0.5 }],
    ["turn.finished", { outcome: "completed" }],
    ["work.finished", { outcome: "completed" }],
    ["message.created", { id: "m", role: "user", text: "More" }],
  );
  const after = (count: number) => reduceSessions(new Map(), log.slice(0, count)).get("s");
  expect(after(5)).toMatchObject({ activity: "make", waiting: [{ id: "e" }], usage: { cost_usd: null } });
  expect(after(9)).toMatchObject({
    activity: undefined,
    waiting: [],
    usage: { input_tokens: 10, output_tokens: 2, cost_usd: 0.5 },
    last_turn: { outcome: "completed" },
    finished: true,
  });
  expect(after(10)?.finished).toBe(false);
});

test("a session shows its wait reason until the wait is over", () => {
  const log = logOf(
    created,
    ["session.waiting", { reason: "no worker has docker" }],
    ["session.assigned", { worker: "w" }],
    ["session.preparing", { step: "Pulling the image" }],
    ["session.preparing", { step: "" }],
  );
  const waits = [2, 3, 4, 5].map((count) =>
    waitReason(reduceSessions(new Map(), log.slice(0, count)).get("s") as Session),
  );
  expect(waits).toEqual(["no worker has docker", undefined, "Pulling the image", undefined]);
});

test("turns, checkpoints and rewinds update the session", () => {
  const taken_back = [{ after: 2, through: 4 }];
  const log = logOf(
    created,
    ["checkpoint.created", { id: "s-1" }],
    ["turn.started", {}],
    ["checkpoint.created", { id: "s-2" }],
    ["rewind.requested", { checkpoint: "s-1" }],
    ["rewind.finished", { checkpoint: "s-1", taken_back }],
  );
  expect(reduceSessions(new Map(), log.slice(0, 5)).get("s")).toMatchObject({
    turns: 1,
    checkpoint: "s-2",
    rewinding: true,
  });
  expect(reduceSessions(new Map(), log).get("s")).toMatchObject({ checkpoint: "s-1", rewinding: false, taken_back });
});
