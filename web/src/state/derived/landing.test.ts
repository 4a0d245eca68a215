import { expect, test } from "vitest";
import { created, logOf, sessionWith } from "../events/fixtures.test-data";
import { reduceSessions } from "../events/reduce-sessions";
import { summarize } from "./summary";

const after = (...steps: Parameters<typeof logOf>) => reduceSessions(new Map(), logOf(...steps)).get("s");
const landing = { id: "l", into: "main", failures: 0 };

test("a session takes its bead's title, unless it was given one", () => {
  const assigned = (title: string, beadTitle: string) =>
    after(
      ["session.created", { title, bead: "t-1" }],
      ["bead.assigned", { id: "t-1", title: beadTitle, priority: 1, repo: "/top" }],
    );
  expect(assigned("t-1", " Retry  hooks\nsoon")).toMatchObject({
    title: "Retry hooks",
    repo: "/top",
    assignment: { priority: 1 },
  });
  expect(assigned("t-1", "🪝".repeat(61))?.title).toBe(`${"🪝".repeat(59)}…`);
  expect(assigned("Mine", "Retry hooks")?.title).toBe("Mine");
});

test("failures are counted until a landing succeeds", () => {
  const failure: Parameters<typeof logOf> = [
    ["land.requested", landing],
    ["land.started", {}],
    ["land.failed", { reason: "check" }],
  ];
  expect(after(created, ...failure, ...failure)?.landing).toEqual({
    ...landing,
    state: "failed",
    reason: "check",
    failures: 2,
  });
  const session = after(created, ...failure, ["land.requested", landing], ["land.succeeded", { commit: "abc" }]);
  expect([session?.landed, session?.landing]).toEqual([true, { ...landing, state: "landed", commit: "abc" }]);
});

test("an event without a session changes no session", () => {
  const listed = reduceSessions(new Map(), logOf(created));
  const configured = logOf(["dispatch.configured", { repo: "/top" }]).map((event) => ({
    ...event,
    seq: 2,
    session_id: "",
  }));
  expect(reduceSessions(listed, configured)).toBe(listed);
});

test("landed work needs no review, and work after it does", () => {
  const session = sessionWith({ status: "idle", finished: true, landing: { ...landing, state: "landed" } });
  expect(summarize(session, {})).toMatchObject({ mark: "idle", label: "Landed on main" });
  expect(summarize({ ...session, changes: { files: 1, additions: 1, deletions: 0 } }, {}).label).toBe(
    "Ready to review",
  );
});
