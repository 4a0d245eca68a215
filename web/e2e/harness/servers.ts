// Loopback servers for tests: proxies between the browser and the core, and mocks of other sites.
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut: () => server.closeAllConnections(),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export interface ProxyHooks {
  /** Runs before a request is forwarded. If it ends the response, the request is not forwarded. */
  before?(incoming: IncomingMessage, outgoing: ServerResponse): unknown;
  /** Whether to throw the core's reply away, and answer 502. */
  losesReply?(incoming: IncomingMessage): boolean;
}

export function proxyTo(target: () => string, hooks: ProxyHooks): RequestListener {
  return async (incoming, outgoing) => {
    await hooks.before?.(incoming, outgoing);
    if (outgoing.writableEnded) return;
    const upstream = request(
      target() + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => {
        if (hooks.losesReply?.(incoming)) return outgoing.writeHead(502).end();
        outgoing.writeHead(reply.statusCode ?? 502, reply.headers);
        reply.on("error", () => outgoing.destroy()).pipe(outgoing);
      },
    );
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  };
}
