import { create } from "zustand";
import { problemOf } from "../../api/problem";
import type { Problem } from "../../api/types";

/** The last few failed actions. Each is shown until it is dismissed, or the same action succeeds. */
export const useFailures = create<{ title: string; problem: Problem }[]>(() => []);

/** A short message that is not an error, and disappears by itself. */
export const useToast = create<{ text: string } | null>(() => null);

const toastDuration = 8000;

export function showToast(text: string) {
  const toast = { text };
  useToast.setState(toast, true);
  setTimeout(() => {
    if (useToast.getState() === toast) useToast.setState(null, true);
  }, toastDuration);
}

export function reportFailure(title: string, error: unknown) {
  dismissFailure(title);
  useFailures.setState((failures) => [...failures.slice(-2), { title, problem: problemOf(error) }], true);
}

/**
 * Reports an action's failure under `title`. If the action succeeds, it dismisses the earlier
 * failure with that title.
 */
export function reportOutcome(title: string, action: Promise<unknown>): Promise<void> {
  return action.then(
    () => dismissFailure(title),
    (error) => reportFailure(title, error),
  );
}

export function dismissFailure(title: string) {
  useFailures.setState((failures) => failures.filter((failure) => failure.title !== title), true);
}
