import { create } from "zustand";
import { usePreferences } from "./store";

const prefersLight = matchMedia("(prefers-color-scheme: light)");

function resolve() {
  const { theme } = usePreferences.getState();
  if (theme !== "system") return theme;
  return prefersLight.matches ? "light" : "dark";
}

/** The theme in use: the user's choice, or else the system's. */
export const useTheme = create(resolve);

function apply() {
  document.documentElement.dataset.theme = resolve();
  useTheme.setState(resolve(), true);
}

prefersLight.addEventListener("change", apply);
usePreferences.subscribe(apply);
apply();
