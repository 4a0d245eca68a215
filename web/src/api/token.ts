import { create } from "zustand";

// Not a cookie: cookies ignore ports, so an agent's dev server on localhost would receive it.
const storageKey = "andon.token";

export const useToken = create<string | null>(() => localStorage.getItem(storageKey));

export function setToken(token: string | null) {
  if (token === null) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, token);
  useToken.setState(token, true);
}

addEventListener("storage", () => useToken.setState(localStorage.getItem(storageKey), true));
