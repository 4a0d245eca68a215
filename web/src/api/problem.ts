import type { Problem } from "./types";

/** A request that failed. Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** Returns the error for a request that got no response. */
export function noAnswerError(): ApiError {
  return new ApiError({
    status: 0,
    title: "No answer",
    code: "no_answer",
    detail: "the core did not answer",
    hint: "if it has stopped, run andon to start it again",
  });
}

/** Converts an error response to an ApiError. The body may be a proxy's error page instead of a problem document. */
export async function errorFromResponse(response: Response): Promise<ApiError> {
  if (response.headers.get("Content-Type")?.includes("problem+json")) return new ApiError(await response.json());
  const { status, statusText: title } = response;
  return new ApiError({
    status,
    title,
    code: "no_answer",
    detail: `a proxy in front of the core answered ${status} ${title}`,
  });
}

/** Converts any thrown value to a Problem: an error for the user, with a code, a cause and a hint. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ApiError) return error.problem;
  return { status: 0, title: "Error", code: "page", detail: error instanceof Error ? error.message : String(error) };
}

/**
 * Returns true if the request's outcome is unknown: the core may or may not have acted. A retry is then safe only with
 * the same idempotency key.
 */
export function wasUnanswered(error: unknown): boolean {
  return ["no_answer", "database_away"].includes(problemOf(error).code);
}

/** Returns whether the same request may succeed later, for example after a restart or a failover. */
export function isTransient(error: unknown): boolean {
  return wasUnanswered(error) || problemOf(error).status === 503;
}
