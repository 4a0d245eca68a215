import { useMutation } from "@tanstack/react-query";
import { create } from "zustand";
import { client, responseBody } from "../../api/client";
import { problemOf } from "../../api/problem";
import { setToken } from "../../api/token";
import type { Problem } from "../../api/types";
import { dismissFailure, reportFailure } from "../../state/page/alerts";

/** The reason why the last sign-in failed. */
export const useSignInProblem = create<Problem | null>(() => null);

/** Returns the one-time sign-in code in the URL, and removes it so that it stays out of the browser's history. */
export function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

export async function signIn(code: string) {
  try {
    const { token } = await responseBody(client.POST("/auth/exchange", { body: { code } }));
    setToken(token);
    useSignInProblem.setState(null, true);
  } catch (error) {
    useSignInProblem.setState(problemOf(error), true);
  }
}

/** Signs in with a token that a teammate created. Only an operator's or a viewer's token is accepted. */
async function signInWithToken(token: string) {
  if (!/^[!-~]+$/.test(token)) throw new Error("that is not a token: copy all of it, and nothing else");
  const { role } = await responseBody(client.GET("/info", { headers: { Authorization: `Bearer ${token}` } }));
  if (role !== "operator" && role !== "viewer")
    throw new Error(`that is for a ${role}: ask for an operator's or a viewer's`);
  // Get a separate token for this browser, so that signing out does not revoke the pasted one.
  const { code } = await responseBody(client.POST("/auth/codes", { headers: { Authorization: `Bearer ${token}` } }));
  await signIn(code);
}

const signOutFailure = "Could not sign out";

export async function signOut() {
  try {
    await client.DELETE("/auth/token");
    setToken(null);
    dismissFailure(signOutFailure);
  } catch (error) {
    reportFailure(signOutFailure, error);
  }
}

/** Returns a mutation that signs in with a pasted token. The token is not kept in the mutation cache. */
export function useSignInWithToken() {
  return useMutation({ mutationFn: signInWithToken, gcTime: 0 });
}
