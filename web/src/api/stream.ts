import { createParser } from "eventsource-parser";
import { client, responseBody } from "./client";
import { noAnswerError } from "./problem";
import type { Delta, Frame, LogEvent } from "./types";

/** How long the core may be silent before the connection counts as lost. The core sends a heartbeat every 5 seconds. */
export const responseTimeout = 15_000;

/** The messages that arrived in one chunk of the stream. */
export interface Batch {
  events: LogEvent[];
  frames: Frame[];
  deltas: Delta[];
}

/**
 * Streams events from a cursor, together with the output of at most one terminal and one chat. It yields a batch for
 * each chunk that arrives, including heartbeats, and reads the next chunk only when asked. It ends only by throwing.
 */
export async function* readStream(
  query: { cursor: string; terminal?: string; chat?: string },
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const connection = new AbortController();
  const withTimeout = <T>(waiting: Promise<T>) => {
    const timer = setTimeout(() => connection.abort(), responseTimeout);
    return waiting.finally(() => clearTimeout(timer));
  };

  let batch: Batch = { events: [], frames: [], deltas: [] };
  const parser = createParser({
    onEvent({ event: name, data, id }) {
      if (id) batch.events.push(JSON.parse(data));
      else if (name === "chat.delta") batch.deltas.push(JSON.parse(data));
      else if (name?.startsWith("terminal.")) batch.frames.push({ name, data: JSON.parse(data) } as Frame);
    },
  });

  try {
    const stream = await withTimeout(
      responseBody(
        client.GET("/events", {
          params: { query },
          headers: { Accept: "text/event-stream" },
          parseAs: "stream",
          signal: AbortSignal.any([signal, connection.signal]),
        }),
      ),
    );
    const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const chunk = await withTimeout(reader.read());
      if (chunk.done) break;
      parser.feed(chunk.value);
      yield batch;
      batch = { events: [], frames: [], deltas: [] };
    }
    throw noAnswerError();
  } finally {
    connection.abort();
  }
}
