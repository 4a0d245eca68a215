import { createParser } from "eventsource-parser";
import { client, responseBody } from "./client";
import { noAnswerError } from "./problem";
import type { Delta, Frame, LogEvent } from "./types";

/** The core sends a heartbeat every 5 seconds. */
export const responseTimeout = 15_000;

export interface Batch {
  events: LogEvent[];
  frames: Frame[];
  deltas: Delta[];
}

/**
 * Reads the log from a cursor, and one terminal or chat with it. It yields a batch for each chunk that
 * arrives, heartbeats too, and reads no further until asked. It ends only by throwing.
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
