import { create } from "zustand";
import { persist } from "zustand/middleware";

const storageKey = "andon.review";

interface DiffPreferences {
  split: boolean;
  tree: boolean;
  /** The path of each viewed file and its version when it was viewed, by session id. */
  viewed: Record<string, [string, string][]>;
}

/** The diff settings, and the files that are marked as viewed. They are stored in this browser. */
export const useDiffPreferences = create(
  persist<DiffPreferences>(() => ({ split: false, tree: true, viewed: {} }), { name: storageKey }),
);

addEventListener("storage", ({ key }) => {
  if (key === storageKey) void useDiffPreferences.persist.rehydrate();
});
