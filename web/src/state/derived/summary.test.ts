import { expect, test } from "vitest";
import { sessionWith } from "../events/fixtures.test-data";
import { rankSessions } from "./ranking";
import { finishedWorkId, isGuess, summarize } from "./summary";

const ended = { status: "ended", end_reason: "exited", exit_code: 0, ended_at: "2026-01-01T01:00:00Z" } as const;
const quiet = { status: "idle", status_guessed: true } as const;
const done = { status: "idle", finished: true } as const;
const changes = { files: 1, additions: 1, deletions: 0 };

test("finished work needs you until it is seen, and again when more is finished", () => {
  const session = sessionWith(ended);
  const seen = { s: finishedWorkId(session) ?? "" };
  expect(summarize(session, {}).mark).toBe("unseen");
  expect(summarize(session, seen).mark).toBe("ended");
  expect(summarize({ ...session, ended_at: "2026-01-01T02:00:00Z" }, seen).mark).toBe("unseen");
});

test("a session that you stopped does not need you", () => {
  expect(summarize(sessionWith({ ...ended, end_reason: "stopped" }), {}).mark).toBe("ended");
});

test("neither a guessed idle status nor a cancelled turn counts as finished work", () => {
  expect(summarize(sessionWith({ ...quiet, changes }), {}).mark).toBe("idle");
  expect(summarize(sessionWith({ ...done, last_turn: { outcome: "cancelled" } }), {}).mark).toBe("idle");
  expect(summarize(sessionWith(done), {}).mark).toBe("unseen");
});

test("an agent's work stays seen until it does more", () => {
  const session = sessionWith({ ...done, usage: { input_tokens: 9, output_tokens: 1, cost_usd: null } });
  const seen = { s: finishedWorkId(session) ?? "" };
  expect(summarize({ ...session, seq: 50, changes }, seen).mark).toBe("idle");
  expect(summarize({ ...session, usage: { ...session.usage, output_tokens: 2 } }, seen).mark).toBe("unseen");
});

test("an escalation that blocks the session is shown before an alert", () => {
  const alert = { id: "1", kind: "alert", title: "Stalled" } as const;
  const approval = { id: "2", kind: "approval", title: "Wants to run a command" } as const;
  expect(summarize(sessionWith({ waiting: [alert] }), {})).toMatchObject({ mark: "asking", label: "Stalled" });
  expect(summarize(sessionWith({ waiting: [alert, approval] }), {}).label).toBe(approval.title);
});

test("sessions are ordered live first, then by need for attention, then newest first", () => {
  const sessions = [
    sessionWith({ id: "asking", status: "prompting" }),
    sessionWith({ id: "finished", ...ended }),
    sessionWith({ id: "stopped", ...ended, end_reason: "stopped", ended_at: "2026-02-01T00:00:00Z" }),
    sessionWith({ id: "review", ...done }),
    sessionWith({ id: "newer", status: "idle", status_guessed: true, created_at: "2026-01-02T00:00:00Z" }),
    sessionWith({ id: "older", status: "working" }),
  ];
  const order = rankSessions(sessions, {}).map(({ session }) => session.id);
  expect(order).toEqual(["asking", "review", "newer", "older", "finished", "stopped"]);
});

test("only a status is marked as a guess, never a fact shown in its place", () => {
  const idle = sessionWith(quiet);
  const landed = { ...idle, landed: true, landing: { id: "l", state: "landed", into: "main", failures: 0 } } as const;
  expect(isGuess(idle, summarize(idle, {}).label)).toBe(true);
  expect(isGuess(landed, summarize(landed, {}).label)).toBe(false);
});
