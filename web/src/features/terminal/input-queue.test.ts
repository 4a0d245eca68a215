import { beforeEach, expect, test, vi } from "vitest";
import { noAnswerError } from "../../api/problem";
import type { Input } from "../../api/types";
import { InputQueue } from "./input-queue";

beforeEach(() => void vi.useFakeTimers());

function setUp() {
  const calls: {
    input: Input;
    idempotencyKey: string;
    resolve(value?: unknown): void;
    reject(error: unknown): void;
  }[] = [];
  const link = { up: true };
  const failed = vi.fn();
  const queue = new InputQueue({
    connected: () => link.up,
    send: (input, idempotencyKey) =>
      new Promise((resolve, reject) => calls.push({ input, idempotencyKey, resolve, reject })),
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
  const { queue, calls, answer, type, sent } = setUp();
  for (const key of "abc") type(key);
  queue.push({ keys: "pasted", mode: "paste" });
  type("d");
  expect(sent()).toEqual(["a"]);
  for (let request = 0; request < 4; request++) await answer();
  expect(sent()).toEqual(["a", "bc", "pasted", "d"]);
  expect(new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(4);
});

test("a request whose reply is lost is retried with the same keys and idempotency key", async () => {
  const { calls, failed, answer, type, sent } = setUp();
  type("a");
  type("b");
  await answer(noAnswerError());
  await answer();
  expect(sent()).toEqual(["a", "a", "b"]);
  expect(calls[1]?.idempotencyKey).toBe(calls[0]?.idempotencyKey);
  expect(failed).not.toHaveBeenCalled();
});

test("keys queued after a failed input are dropped too", async () => {
  const { failed, answer, type, sent } = setUp();
  type("rm");
  type("\r");
  for (let request = 0; request < 4; request++) await answer(noAnswerError());
  expect(failed).toHaveBeenCalledOnce();
  type("x");
  expect(sent()).toEqual(["rm", "rm", "rm", "rm", "x"]);
});

test("keys typed while disconnected are never sent", () => {
  const { link, failed, type, sent } = setUp();
  link.up = false;
  type("a");
  link.up = true;
  type("b");
  expect(failed).toHaveBeenCalledOnce();
  expect(sent()).toEqual(["b"]);
});
