import { create } from "zustand";
import { problemOf } from "../../api/problem";
import type { Problem } from "../../api/types";

/** The last few actions that failed, by what was tried. Each stays until it is dismissed, or succeeds. */
export const useFailures = create<{ title: string; problem: Problem }[]>(() => []);

/** Something that did not go as asked, and is no fault. It goes away by itself. */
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

/** Reports an action's failure, or takes back the last report of it if it succeeds. */
export function reportOutcome(title: string, action: Promise<unknown>): Promise<void> {
  return action.then(
    () => dismissFailure(title),
    (error) => reportFailure(title, error),
  );
}

export function dismissFailure(title: string) {
  useFailures.setState((failures) => failures.filter((failure) => failure.title !== title), true);
}
