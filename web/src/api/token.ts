import { create } from "zustand";

// Not a cookie: cookies ignore ports, so an agent's dev server on localhost would receive it.
const key = "andon.token";

export const useToken = create<string | null>(() => localStorage.getItem(key));

export function setToken(token: string | null) {
  if (token === null) localStorage.removeItem(key);
  else localStorage.setItem(key, token);
  useToken.setState(token, true);
}

addEventListener("storage", () => useToken.setState(localStorage.getItem(key), true));
