import { create } from "zustand";
import { persist } from "zustand/middleware";

const name = "andon.review";

interface Kept {
  split: boolean;
  tree: boolean;
  /** By session: each viewed file's path, and its version then. */
  viewed: Record<string, [string, string][]>;
}

/** What this browser remembers of its reviews. */
export const useKept = create(persist<Kept>(() => ({ split: false, tree: true, viewed: {} }), { name }));

addEventListener("storage", ({ key }) => {
  if (key === name) void useKept.persist.rehydrate();
});
