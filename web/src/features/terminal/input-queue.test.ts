import { beforeEach, expect, test, vi } from "vitest";
import { unanswered } from "../../api/problem";
import type { Input } from "../../api/types";
import { InputQueue } from "./input-queue";

beforeEach(() => void vi.useFakeTimers());

function rig() {
  const calls: { input: Input; nonce: string; resolve(value?: unknown): void; reject(error: unknown): void }[] = [];
  const link = { up: true };
  const failed = vi.fn();
  const queue = new InputQueue({
    connected: () => link.up,
    send: (input, nonce) => new Promise((resolve, reject) => calls.push({ input, nonce, resolve, reject })),
    failed,
  });
  const answer = async (error?: unknown) => {
    if (error) calls.at(-1)?.reject(error);
    else calls.at(-1)?.resolve();
    await vi.runAllTimersAsync();
  };
  const type = (keys: string) => queue.push({ keys, mode: "literal" });
  return { queue, calls, link, failed, answer, type, sent: () => calls.map(({ input }) => input.keys) };
}

test("what is typed during a request goes in the next, and a paste goes alone", async () => {
  const { queue, calls, answer, type, sent } = rig();
  for (const key of "abc") type(key);
  queue.push({ keys: "pasted", mode: "paste" });
  type("d");
  expect(sent()).toEqual(["a"]);
  for (let request = 0; request < 4; request++) await answer();
  expect(sent()).toEqual(["a", "bc", "pasted", "d"]);
  expect(new Set(calls.map(({ nonce }) => nonce)).size).toBe(4);
});

test("a lost reply is asked for again with the same keys and nonce", async () => {
  const { calls, failed, answer, type, sent } = rig();
  type("a");
  type("b");
  await answer(unanswered());
  await answer();
  expect(sent()).toEqual(["a", "a", "b"]);
  expect(calls[1]?.nonce).toBe(calls[0]?.nonce);
  expect(failed).not.toHaveBeenCalled();
});

test("keys behind a failure are dropped with it", async () => {
  const { failed, answer, type, sent } = rig();
  type("rm");
  type("\r");
  for (let request = 0; request < 4; request++) await answer(unanswered());
  expect(failed).toHaveBeenCalledOnce();
  type("x");
  expect(sent()).toEqual(["rm", "rm", "rm", "rm", "x"]);
});

test("keys typed while disconnected are never sent", () => {
  const { link, failed, type, sent } = rig();
  link.up = false;
  type("a");
  link.up = true;
  type("b");
  expect(failed).toHaveBeenCalledOnce();
  expect(sent()).toEqual(["b"]);
});
