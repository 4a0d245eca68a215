import { client, coreURL, idempotencyHeader } from "./client";
import { ApiError, noAnswerError } from "./problem";
import { useToken } from "./token";
import type { Input, Problem } from "./types";

const replyTimeout = 5000;
/**
 * Longer input, such as a paste, is sent as an HTTP request: it is not urgent, and the core can reply that it is too
 * large.
 */
const maxSocketInputLength = 1024;
/** Without this delay, a proxy that blocks WebSockets would get a connection attempt for every key. */
const reconnectDelay = 5000;

/**
 * Sends keyboard input to one session: over a WebSocket while that is open, and otherwise as HTTP requests. The caller
 * must wait for each input to finish before it sends the next.
 */
export class KeyboardConnection {
  private socket?: WebSocket;
  private lastConnectAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly sessionId: string) {}

  open() {
    const token = useToken.getState();
    const isUsable = this.socket && this.socket.readyState <= WebSocket.OPEN;
    if (!token || isUsable || Date.now() - this.lastConnectAt < reconnectDelay) return;
    this.lastConnectAt = Date.now();
    const url = new URL(`${coreURL}/api/sessions/${encodeURIComponent(this.sessionId)}/keyboard`, location.href);
    // The token is sent as a subprotocol, because a page can set no other WebSocket header, and URLs end up in logs.
    const hex = Array.from(new TextEncoder().encode(token), (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.socket = new WebSocket(url.href.replace(/^http/, "ws"), ["andon.keyboard", `andon.token.${hex}`]);
  }

  /** Closes the socket. If an input is in flight, it waits for the reply first. */
  close() {
    const { socket } = this;
    this.socket = undefined;
    this.lastConnectAt = Number.NEGATIVE_INFINITY;
    if (socket?.onmessage) socket.addEventListener("message", () => socket.close());
    else socket?.close();
  }

  async type(input: Input, key: string) {
    if (this.socket?.readyState === WebSocket.OPEN && input.keys.length <= maxSocketInputLength) {
      return sendOverSocket(this.socket, `${key} ${input.mode ?? "literal"} ${input.keys}`);
    }
    const params = { path: { id: this.sessionId }, header: idempotencyHeader(key) };
    await client.POST("/sessions/{id}/input", { params, body: input, signal: AbortSignal.timeout(replyTimeout) });
  }
}

function sendOverSocket(socket: WebSocket, keystroke: string) {
  socket.send(keystroke);
  return new Promise<void>((resolve, reject) => {
    const settle = (error?: ApiError) => {
      clearTimeout(timer);
      socket.onmessage = socket.onclose = null;
      if (!error) return resolve();
      // Close the socket, so that a late reply is not mistaken for the reply to the next key. The next key may also
      // have to go to another core.
      socket.close();
      reject(error);
    };
    const timer = setTimeout(() => settle(noAnswerError()), replyTimeout);
    socket.onclose = () => settle(noAnswerError());
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const { problem }: { problem?: Problem } = JSON.parse(data);
      settle(problem && new ApiError(problem));
    };
  });
}
