import { nanoid } from "nanoid";
import createClient from "openapi-fetch";
import { ApiError, problemOf, refusal, unanswered, wasUnanswered } from "./problem";
import type { paths } from "./schema.gen";
import { setToken, useToken } from "./token";

/** Where the core is: nothing if it serves this page. */
export let coreURL = "";

/** The generated client. A call that does not succeed throws an ApiError. */
export let client = clientFor(coreURL);

/** Points the client at the core that config.json names, if it names one. */
export async function findCore() {
  const response = await fetch("/config.json", { cache: "no-cache" });
  // A host without the file answers 404, or with the page itself.
  if (!response.ok || !response.headers.get("Content-Type")?.includes("json")) return;
  const config: { core?: string } = await response.json();
  coreURL = config.core?.replace(/\/+$/, "") ?? "";
  client = clientFor(coreURL);
}

/** The body of an answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export function nonce(key = nanoid()) {
  return { "Idempotency-Key": key };
}

type Change<T> = (header: ReturnType<typeof nonce>) => Promise<{ data?: T }>;

/** Makes a change. If no reply comes it asks once more under the same idempotency key, to learn what happened. */
export function retrying<T>(call: Change<T>, key = nanoid()): Promise<T> {
  const ask = () => body(call(nonce(key)));
  return ask().catch((error) => (wasUnanswered(error) ? ask() : Promise.reject(error)));
}

const unansweredKeys = new Map<string, string>();

/** Makes a change. Asking for the same again after a lost reply uses the same nonce, so it acts once. */
export async function once<T>(request: object, call: Change<T>) {
  const text = JSON.stringify(request);
  const key = unansweredKeys.get(text) ?? nanoid();
  unansweredKeys.delete(text);
  try {
    return await retrying(call, key);
  } catch (error) {
    if (!wasUnanswered(error)) throw error;
    unansweredKeys.set(text, key);
    const problem = problemOf(error);
    throw new ApiError({ ...problem, hint: "it may have happened all the same; trying again will not do it twice" });
  }
}

function clientFor(core: string) {
  const querySerializer = { array: { style: "form", explode: false } } as const;
  return createClient<paths>({ baseUrl: `${core}/api`, fetch: send, cache: "no-store", querySerializer });
}

async function send(request: Request): Promise<Response> {
  const token = useToken.getState();
  const signsIn = request.url.endsWith("/auth/exchange");
  if (token && !signsIn) request.headers.set("Authorization", `Bearer ${token}`);

  const response = await fetch(request).catch(() => Promise.reject(unanswered()));
  // What answers in a stream's place, such as a proxy's sign-in page, is no connection to the core.
  const stream = "text/event-stream";
  const isOther = request.headers.get("Accept") === stream && !response.headers.get("Content-Type")?.startsWith(stream);
  if (response.ok && !isOther) return response;
  if (response.status === 401 && !signsIn && token === useToken.getState()) setToken(null);
  throw await refusal(response);
}
