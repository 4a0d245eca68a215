// Tests the reader against the event-stream format of the HTML standard, section 9.2.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { loadCoreURL } from "./client";
import { problemOf } from "./problem";
import { type Batch, readStream } from "./stream";

/** Reads a stream that delivers these chunks and then ends. */
async function read(pieces: Uint8Array[], type = "text/event-stream; charset=utf-8") {
  vi.stubGlobal("fetch", async (request: Request | string) =>
    request === "/config.json"
      ? Response.json({ core: "http://core.invalid" })
      : new Response(ReadableStream.from(pieces), { headers: { "Content-Type": type } }),
  );
  await loadCoreURL();
  const batches: Batch[] = [];
  try {
    for await (const batch of readStream({ cursor: "" }, new AbortController().signal)) batches.push(batch);
  } catch (error) {
    return { batches, end: problemOf(error).code };
  }
  throw new Error("a stream ends only by throwing");
}

const message = fc.record({
  name: fc.constantFrom("session.status", "chat.delta", "terminal.output", "of.a.later.release"),
  text: fc.string({
    unit: fc.oneof(fc.constantFrom(..."\n\r: \u2028🪝"), fc.string({ unit: "binary", maxLength: 1 })),
  }),
  // The standard lets a server or a proxy vary the following.
  space: fc.constantFrom("", " "),
  indent: fc.constantFrom(0, 1),
  noise: fc.subarray([":", ": a comment", "retry: 5", "unknown: field", "Data: in another case"]),
});

test("each whole message is read once, however it is written and wherever the bytes are cut", async () => {
  const layout = fc.record({
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    mark: fc.constantFrom("", "\ufeff"),
    unfinished: fc.constantFrom("", 'id: 9\ndata: {"half', "id: 9\ndata: {}\n"),
    cuts: fc.array(fc.nat(40), { size: "medium" }),
  });
  const property = fc.asyncProperty(
    fc.array(message),
    layout,
    async (messages, { lineEnd, mark, unfinished, cuts }) => {
      const blocks = messages.map(({ name, text, space, indent, noise }, index) => [
        ...(name === "session.status" ? [`id:${space}${index}`] : []),
        ...noise,
        `event:${space}${name}`,
        ...JSON.stringify({ text }, null, indent)
          .split("\n")
          .map((line) => `data:${space}${line}`),
        "",
      ]);
      const lines = `${[...blocks.flat(), ":", ""].join("\n")}\n${unfinished}`;
      const bytes = Buffer.from(mark + lines.replaceAll("\n", lineEnd));
      let from = 0;
      const pieces = [...cuts, bytes.length].map((length) => {
        from += length;
        return bytes.subarray(from - length, from);
      });

      const { batches, end } = await read(pieces);
      const sent = (requested: string) => messages.flatMap(({ name, text }) => (name === requested ? { text } : []));
      expect(batches.flatMap(({ events }) => events)).toEqual(sent("session.status"));
      expect(batches.flatMap(({ deltas }) => deltas)).toEqual(sent("chat.delta"));
      expect(batches.flatMap(({ frames }) => frames.map(({ data }) => data))).toEqual(sent("terminal.output"));
      expect(end).toBe("no_answer");
    },
  );
  await fc.assert(property);
});

test("an HTML page in place of the stream counts as no answer", async () => {
  expect(await read([Buffer.from("<p>Sign in to the network</p>\n\n")], "text/html")).toEqual({
    batches: [],
    end: "no_answer",
  });
});
