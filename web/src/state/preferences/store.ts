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
  /** The tab of the New session dialog. */
  source: "bead" | "manual";
  /** How the past is played. */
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
