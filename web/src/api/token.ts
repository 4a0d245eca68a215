import { create } from "zustand";

// The token is not kept in a cookie. Cookies ignore ports, so an agent's dev server on localhost would receive it.
const storageKey = "andon.token";

/** This browser's API token, or null if it is signed out. It is shared by all tabs. */
export const useToken = create<string | null>(() => localStorage.getItem(storageKey));

export function setToken(token: string | null) {
  if (token === null) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, token);
  useToken.setState(token, true);
}

addEventListener("storage", () => useToken.setState(localStorage.getItem(storageKey), true));
