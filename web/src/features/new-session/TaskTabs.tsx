import * as Tabs from "@radix-ui/react-tabs";
import type { ChangeEvent, MouseEvent } from "react";
import { BeadPicker } from "./BeadPicker";
import type { BeadPickerState } from "./useBeadPicker";

/** Moves the focus to the first field. A click would leave the focus on the tab, where typing and Enter do nothing. */
function focusFirstField({ currentTarget }: MouseEvent<HTMLButtonElement>) {
  currentTarget.form?.querySelector<HTMLElement>("input, textarea")?.focus();
}

interface Props {
  source: "bead" | "manual";
  onSwitch(source: Props["source"]): void;
  beadPicker: BeadPickerState;
  forShell: boolean;
  /** Whether the form starts a race, which requires a prompt. */
  racing: boolean;
  prompt: { className: string; value: string; onChange(event: ChangeEvent<{ value: string }>): void };
}

/** The tabs that choose a new session's task: a bead (an issue in the Beads tracker) or a prompt. */
export function TaskTabs({ source, onSwitch, beadPicker, forShell, racing, prompt }: Props) {
  const ask = forShell ? "A command to run." : racing ? "What should each of them do?" : "What should it do?";
  return (
    <Tabs.Root
      className="sources"
      value={source}
      onValueChange={(value) => onSwitch(value === "bead" ? "bead" : "manual")}
    >
      <Tabs.List className="tabs" aria-label="What to start from">
        <Tabs.Trigger value="bead" onClick={focusFirstField}>
          From bead
        </Tabs.Trigger>
        <Tabs.Trigger value="manual" onClick={focusFirstField}>
          Manual
        </Tabs.Trigger>
      </Tabs.List>
      <Tabs.Content value="bead" tabIndex={-1}>
        <BeadPicker {...beadPicker} />
        {!beadPicker.error && (
          <label>
            Prompt
            <input
              placeholder={
                forShell
                  ? "A command to run. A shell is not given the bead's text."
                  : "Anything to add to the bead's text"
              }
              {...prompt}
            />
          </label>
        )}
      </Tabs.Content>
      <Tabs.Content value="manual" tabIndex={-1}>
        <label>
          Prompt
          <textarea
            // biome-ignore lint/a11y/noAutofocus: it is the first field of a dialog
            autoFocus
            rows={4}
            required={racing}
            placeholder={racing ? ask : `${ask} Leave this empty for a blank session.`}
            {...prompt}
          />
        </label>
      </Tabs.Content>
    </Tabs.Root>
  );
}
