import { expect, test } from "vitest";
import { sessionWith } from "../events/fixtures.test-data";
import { rank } from "./ranking";
import { finishOf, isGuess, standingOf } from "./summary";

const ended = { status: "ended", end_reason: "exited", exit_code: 0, ended_at: "2026-01-01T01:00:00Z" } as const;
const quiet = { status: "idle", status_guessed: true } as const;
const done = { status: "idle", finished: true } as const;
const changes = { files: 1, additions: 1, deletions: 0 };

test("finished work needs you until it is seen, and again when more is finished", () => {
  const session = sessionWith(ended);
  const seen = { s: finishOf(session) ?? "" };
  expect(standingOf(session, {}).mark).toBe("unseen");
  expect(standingOf(session, seen).mark).toBe("ended");
  expect(standingOf({ ...session, ended_at: "2026-01-01T02:00:00Z" }, seen).mark).toBe("unseen");
});

test("a session that you stopped does not need you", () => {
  expect(standingOf(sessionWith({ ...ended, end_reason: "stopped" }), {}).mark).toBe("ended");
});

test("a guess is never finished work, and neither is a turn that you cancelled", () => {
  expect(standingOf(sessionWith({ ...quiet, changes }), {}).mark).toBe("idle");
  expect(standingOf(sessionWith({ ...done, last_turn: { outcome: "cancelled" } }), {}).mark).toBe("idle");
  expect(standingOf(sessionWith(done), {}).mark).toBe("unseen");
});

test("an agent's work stays seen until it does more", () => {
  const session = sessionWith({ ...done, usage: { input_tokens: 9, output_tokens: 1, cost_usd: null } });
  const seen = { s: finishOf(session) ?? "" };
  expect(standingOf({ ...session, seq: 50, changes }, seen).mark).toBe("idle");
  expect(standingOf({ ...session, usage: { ...session.usage, output_tokens: 2 } }, seen).mark).toBe("unseen");
});

test("a session says what holds it up before what it only tells of", () => {
  const alert = { id: "1", kind: "alert", title: "Stalled" } as const;
  const approval = { id: "2", kind: "approval", title: "Wants to run a command" } as const;
  expect(standingOf(sessionWith({ waiting: [alert] }), {})).toMatchObject({ mark: "asking", words: "Stalled" });
  expect(standingOf(sessionWith({ waiting: [alert, approval] }), {}).words).toBe(approval.title);
});

test("those who need you lead, live before ended, and otherwise the newest", () => {
  const sessions = [
    sessionWith({ id: "asking", status: "prompting" }),
    sessionWith({ id: "finished", ...ended }),
    sessionWith({ id: "stopped", ...ended, end_reason: "stopped", ended_at: "2026-02-01T00:00:00Z" }),
    sessionWith({ id: "review", ...done }),
    sessionWith({ id: "newer", status: "idle", status_guessed: true, created_at: "2026-01-02T00:00:00Z" }),
    sessionWith({ id: "older", status: "working" }),
  ];
  const order = rank(sessions, {}).map(({ session }) => session.id);
  expect(order).toEqual(["asking", "review", "newer", "older", "finished", "stopped"]);
});

test("only a status is marked as a guess, never a fact shown in its place", () => {
  const idle = sessionWith(quiet);
  const landed = { ...idle, landed: true, landing: { id: "l", state: "landed", into: "main", failures: 0 } } as const;
  expect(isGuess(idle, standingOf(idle, {}).words)).toBe(true);
  expect(isGuess(landed, standingOf(landed, {}).words)).toBe(false);
});
