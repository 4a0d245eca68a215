import { nanoid } from "nanoid";
import { wasUnanswered } from "../../api/problem";
import type { Input } from "../../api/types";
import { sleep } from "../../lib/sleep";

/** What an InputQueue needs in order to send input. */
export interface InputTransport {
  connected(): boolean;
  send(input: Input, idempotencyKey: string): Promise<unknown>;
  /** Called when input is dropped. Without an error, the page was disconnected and nothing was sent. */
  failed(error?: unknown): void;
}

const retryDelays = [50, 200, 600];
const deliveryTimeout = 6000;

/**
 * Delivers keys in order, with one request in flight. Keys that are typed in the meantime are sent together in the next
 * request. Keys that cannot be sent now are dropped, because the screen may have changed before they can be sent.
 */
export class InputQueue {
  private waiting: Input[] = [];
  private sending = false;

  constructor(private readonly transport: InputTransport) {}

  push(input: Input) {
    const last = this.waiting.at(-1);
    if (last?.mode === "literal" && input.mode === "literal") last.keys += input.keys;
    else this.waiting.push({ ...input });
    if (!this.sending) void this.drain();
  }

  private async drain() {
    this.sending = true;
    try {
      for (let input = this.waiting.shift(); input; input = this.waiting.shift()) {
        if (!this.transport.connected()) return this.transport.failed();
        await this.deliver(input);
      }
    } catch (error) {
      this.transport.failed(error);
    } finally {
      this.waiting = [];
      this.sending = false;
    }
  }

  private async deliver(input: Input) {
    const idempotencyKey = nanoid();
    const giveUpAt = Date.now() + deliveryTimeout;
    for (let tries = 0; ; tries++) {
      try {
        return await this.transport.send(input, idempotencyKey);
      } catch (error) {
        const pause = retryDelays[tries];
        if (!wasUnanswered(error) || pause === undefined) throw error;
        await sleep(pause);
        // The idempotency key makes a retry safe, but keys that arrive late could reach a different screen.
        if (!this.transport.connected() || Date.now() > giveUpAt) throw error;
      }
    }
  }
}
