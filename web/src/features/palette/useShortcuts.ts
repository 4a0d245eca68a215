import { useEffect, useEffectEvent } from "react";
import { tinykeys } from "tinykeys";
import type { Command } from "./command";

/** The only shortcut that still works while a terminal has the focus. */
export const leaveTerminalKeys = "Control+Backquote";

function belongsToTarget({ target }: KeyboardEvent, keys: string): boolean {
  if (!(target instanceof Element)) return false;
  if (target.closest("[role=dialog], [role=menu]")) return true;
  if (keys === leaveTerminalKeys) return false;
  if (target.closest("[data-terminal]")) return true;
  return !keys.startsWith("$mod") && target.matches("input:not([type=checkbox], [type=range]), textarea, select");
}

/** Binds the commands' keys, except where the key belongs to a terminal, a field or a dialog. */
export function useShortcuts(commands: Command[]) {
  const press = useEffectEvent((keys: string, event: KeyboardEvent) => {
    if (belongsToTarget(event, keys)) return;
    event.preventDefault();
    commands.find((command) => command.keys === keys)?.run();
  });

  const bound = commands.flatMap(({ keys }) => keys ?? []).join("\n");
  useEffect(() => {
    const bindings = bound.split("\n").flatMap((keys) => {
      const handler = (event: KeyboardEvent) => press(keys, event);
      // Which symbols need Shift depends on the keyboard layout, so bind both forms.
      const spellings = /^[^a-z]$/.test(keys) ? [keys, `Shift+${keys}`] : [keys];
      return spellings.map((spelling) => [spelling, handler]);
    });
    return tinykeys(window, Object.fromEntries(bindings));
  }, [bound]);
}
