// Drafts are what the user has typed in this browser tab and not yet sent. They survive closing the form and reloading.
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";

/** If the storage is full, the drafts still last until a reload. */
const storage = createJSONStorage<Record<string, unknown>>(() => ({
  getItem: (name) => sessionStorage.getItem(name),
  removeItem: (name) => sessionStorage.removeItem(name),
  setItem(name, value) {
    try {
      sessionStorage.setItem(name, value);
    } catch {
      sessionStorage.removeItem(name);
    }
  },
}));

const useDrafts = create(persist<Record<string, unknown>>(() => ({}), { name: "andon.drafts", storage }));

export function readDraft<T>(key: string): T | undefined {
  return useDrafts.getState()[key] as T | undefined;
}

/** Saves a draft, or deletes it if `draft` is undefined. */
export function saveDraft(key: string, draft: unknown) {
  useDrafts.setState(({ [key]: _, ...others }) => (draft === undefined ? others : { ...others, [key]: draft }), true);
}

/** Like useState, but keeps the value as a draft. Set it to undefined once it has been sent. */
export function useDraft<T>(key: string): [T | undefined, (draft: T | undefined) => void] {
  const draft = useDrafts((drafts) => drafts[key] as T | undefined);
  return [draft, (next) => saveDraft(key, next)];
}
