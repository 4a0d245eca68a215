import type { Command } from "../features/palette/command";
import { signOut } from "../features/sign-in/sign-in";
import { openOverlay } from "../state/page/intents";
import { toggleNotifications, useNotifying } from "../state/page/notifications";
import { type Theme, usePreferences } from "../state/preferences/store";
import type { MenuItem } from "../ui/Menu";

const themes: [Theme, string][] = [
  ["system", "System theme"],
  ["dark", "Dark theme"],
  ["light", "Light theme"],
];

/** Returns the items of the header's Settings menu, which are also commands in the palette. */
export function useSettingsMenu(): (Command & MenuItem)[] {
  const chosen = usePreferences(({ theme }) => theme);
  const notifying = useNotifying();
  return [
    ...themes.map(([theme, label]) => ({
      label,
      current: theme === chosen,
      run: () => usePreferences.setState({ theme }),
    })),
    { label: "Notifications", current: notifying, run: toggleNotifications },
    { label: "Keyboard shortcuts", keys: "?", run: () => openOverlay({ name: "keys" }) },
    { label: "Sign out", run: signOut },
  ];
}
