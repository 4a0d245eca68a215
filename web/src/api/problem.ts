import type { Problem } from "./types";

/** A request that failed. Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export function noAnswerError(): ApiError {
  return new ApiError({
    status: 0,
    title: "No answer",
    code: "no_answer",
    detail: "the core did not answer",
    hint: "if it has stopped, run andon to start it again",
  });
}

/** Reads a refusal. A proxy's own error page is not a problem document. */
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

export function problemOf(error: unknown): Problem {
  if (error instanceof ApiError) return error.problem;
  return { status: 0, title: "Error", code: "page", detail: error instanceof Error ? error.message : String(error) };
}

/** Whether the core may or may not have acted, so that only the same nonce can safely ask again. */
export function wasUnanswered(error: unknown): boolean {
  return ["no_answer", "database_away"].includes(problemOf(error).code);
}

/** Whether the same request may work later, as during a restart or a failover. */
export function isTransient(error: unknown): boolean {
  return wasUnanswered(error) || problemOf(error).status === 503;
}
