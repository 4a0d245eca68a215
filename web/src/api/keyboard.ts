import { client, coreURL, nonce } from "./client";
import { ApiError, unanswered } from "./problem";
import { useToken } from "./token";
import type { Input, Problem } from "./types";

const answerLimit = 5000;
/** Longer input, such as a paste, is in no hurry, and a request can be told that it is too large. */
const longestKeystroke = 1024;
/** Keeps a proxy that passes no WebSocket from being asked at every key. */
const redialPause = 5000;

/** Types into one session: over a WebSocket while that is open, and otherwise by requests. One input at a time. */
export class Keyboard {
  private socket?: WebSocket;
  private dialledAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly sessionId: string) {}

  open() {
    const token = useToken.getState();
    const lives = this.socket && this.socket.readyState <= WebSocket.OPEN;
    if (!token || lives || Date.now() - this.dialledAt < redialPause) return;
    this.dialledAt = Date.now();
    const url = new URL(`${coreURL}/api/sessions/${encodeURIComponent(this.sessionId)}/keyboard`, location.href);
    // A page can set no other header of a WebSocket, and a URL gets into logs.
    const hex = Array.from(new TextEncoder().encode(token), (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.socket = new WebSocket(url.href.replace(/^http/, "ws"), ["andon.keyboard", `andon.token.${hex}`]);
  }

  /** Lets an input that is on its way be answered first. */
  close() {
    const { socket } = this;
    this.socket = undefined;
    this.dialledAt = Number.NEGATIVE_INFINITY;
    if (socket?.onmessage) socket.addEventListener("message", () => socket.close());
    else socket?.close();
  }

  async type(input: Input, key: string) {
    if (this.socket?.readyState === WebSocket.OPEN && input.keys.length <= longestKeystroke) {
      return exchange(this.socket, `${key} ${input.mode ?? "literal"} ${input.keys}`);
    }
    const params = { path: { id: this.sessionId }, header: nonce(key) };
    await client.POST("/sessions/{id}/input", { params, body: input, signal: AbortSignal.timeout(answerLimit) });
  }
}

function exchange(socket: WebSocket, keystroke: string) {
  socket.send(keystroke);
  return new Promise<void>((resolve, reject) => {
    const settle = (error?: ApiError) => {
      clearTimeout(timer);
      socket.onmessage = socket.onclose = null;
      if (!error) return resolve();
      // A late answer must not pass for the next key's, which may be for another core anyway.
      socket.close();
      reject(error);
    };
    const timer = setTimeout(() => settle(unanswered()), answerLimit);
    socket.onclose = () => settle(unanswered());
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const { problem }: { problem?: Problem } = JSON.parse(data);
      settle(problem && new ApiError(problem));
    };
  });
}
