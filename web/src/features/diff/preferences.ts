import { create } from "zustand";
import { persist } from "zustand/middleware";

const storageKey = "andon.review";

interface DiffPreferences {
  split: boolean;
  tree: boolean;
  /** By session: each viewed file's path, and its version then. */
  viewed: Record<string, [string, string][]>;
}

/** What this browser remembers of its reviews. */
export const useDiffPreferences = create(
  persist<DiffPreferences>(() => ({ split: false, tree: true, viewed: {} }), { name: storageKey }),
);

addEventListener("storage", ({ key }) => {
  if (key === storageKey) void useDiffPreferences.persist.rehydrate();
});
