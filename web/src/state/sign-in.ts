import { create } from "zustand";
import { body, client } from "../api/client";
import { problemOf } from "../api/problem";
import { setToken } from "../api/token";
import type { Problem } from "../api/types";
import { reportFailure } from "./failures";

/** Why the last link did not sign this browser in. */
export const useSignInProblem = create<Problem | null>(() => null);

/** Takes the one-time code out of the address, so that it stays out of the history. */
export function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

export async function signIn(code: string) {
  try {
    const { token } = await body(client.POST("/auth/exchange", { body: { code } }));
    setToken(token);
    useSignInProblem.setState(null, true);
  } catch (error) {
    useSignInProblem.setState(problemOf(error), true);
  }
}

export async function signOut() {
  try {
    await client.DELETE("/auth/token");
    setToken(null);
  } catch (error) {
    reportFailure("Could not sign out", error);
  }
}
