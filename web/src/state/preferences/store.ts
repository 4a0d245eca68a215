import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { SeenWork } from "../derived/summary";

export type Mode = "workspace" | "table";
export type Theme = "system" | "dark" | "light";

interface Preferences {
  mode: Mode;
  theme: Theme;
  notify: boolean;
  seen: SeenWork;
  /** The last used tab of the New session dialog. */
  source: "bead" | "manual";
  /** The playback speed of the timeline. */
  speed: number;
  skipIdle: boolean;
  lastChoices: {
    agent?: string;
    model?: string;
    runtime?: string;
    image?: string;
    offline?: boolean;
  };
}

const storageKey = "andon.preferences";

/** The user's preferences. They are kept in localStorage, and shared by all tabs. */
export const usePreferences = create(
  persist<Preferences>(
    () => ({
      mode: "workspace",
      theme: "system",
      notify: false,
      seen: {},
      source: "manual",
      speed: 1,
      skipIdle: true,
      lastChoices: {},
    }),
    {
      name: storageKey,
    },
  ),
);

addEventListener("storage", ({ key }) => {
  if (key === storageKey) void usePreferences.persist.rehydrate();
});
