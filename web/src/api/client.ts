import { nanoid } from "nanoid";
import createClient from "openapi-fetch";
import { ApiError, errorFromResponse, noAnswerError, problemOf, wasUnanswered } from "./problem";
import type { paths } from "./schema.gen";
import { setToken, useToken } from "./token";

/** The base URL of the core, which is Andon's server. It is empty if the core itself serves this page. */
export let coreURL = "";

/** The generated client. A call that does not succeed throws an ApiError. */
export let client = createApiClient(coreURL);

/** If config.json has a core's URL, points the client at that URL. */
export async function loadCoreURL() {
  const response = await fetch("/config.json", { cache: "no-cache" });
  // A host without the file answers 404, or falls back to index.html.
  if (!response.ok || !response.headers.get("Content-Type")?.includes("json")) return;
  const config: { core?: string } = await response.json();
  coreURL = config.core?.replace(/\/+$/, "") ?? "";
  client = createApiClient(coreURL);
}

/** Returns the parsed body of a successful response. */
export async function responseBody<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** Returns the header that makes a mutation safe to retry. It generates a key if none is given. */
export function idempotencyHeader(key = nanoid()) {
  return { "Idempotency-Key": key };
}

type Mutation<T> = (header: ReturnType<typeof idempotencyHeader>) => Promise<{ data?: T }>;

/** Sends a mutation. If no reply comes, it retries once with the same idempotency key, to learn the outcome. */
export function mutateWithRetry<T>(call: Mutation<T>, key = nanoid()): Promise<T> {
  const attempt = () => responseBody(call(idempotencyHeader(key)));
  return attempt().catch((error) => (wasUnanswered(error) ? attempt() : Promise.reject(error)));
}

const unansweredKeys = new Map<string, string>();

/**
 * Like `mutateWithRetry`, but if the retry also gets no reply, it remembers the idempotency key. A later call with an
 * equal `request` reuses that key, so the core acts only once.
 */
export async function mutateOnce<T>(request: object, call: Mutation<T>) {
  const text = JSON.stringify(request);
  const key = unansweredKeys.get(text) ?? nanoid();
  unansweredKeys.delete(text);
  try {
    return await mutateWithRetry(call, key);
  } catch (error) {
    if (!wasUnanswered(error)) throw error;
    unansweredKeys.set(text, key);
    const problem = problemOf(error);
    throw new ApiError({ ...problem, hint: "it may have happened anyway; trying again will not do it twice" });
  }
}

function createApiClient(core: string) {
  const querySerializer = { array: { style: "form", explode: false } } as const;
  return createClient<paths>({ baseUrl: `${core}/api`, fetch: authorizedFetch, cache: "no-store", querySerializer });
}

async function authorizedFetch(request: Request): Promise<Response> {
  const token = useToken.getState();
  const isSignIn = request.url.endsWith("/auth/exchange");
  if (token && !isSignIn) request.headers.set("Authorization", `Bearer ${token}`);

  const response = await fetch(request).catch(() => Promise.reject(noAnswerError()));
  // A response of another type, such as a proxy's sign-in page, is not the core's event stream.
  const stream = "text/event-stream";
  const isWrongType =
    request.headers.get("Accept") === stream && !response.headers.get("Content-Type")?.startsWith(stream);
  if (response.ok && !isWrongType) return response;
  if (response.status === 401 && !isSignIn && token === useToken.getState()) setToken(null);
  throw await errorFromResponse(response);
}
