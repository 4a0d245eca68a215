import type { LogEntry } from "../../state/events/log-entries";

/** Whether a row shows some text, or its events hold it. `text` is in lower case. */
export function hasText({ text: shown, events }: LogEntry, text: string): boolean {
  return (
    containsText(shown, text) || events.some(({ type, actor, payload }) => containsText([type, actor, payload], text))
  );
}

/** Looks through what a person would read of a value: its strings, and not the names of its fields. */
function containsText(value: unknown, text: string): boolean {
  if (typeof value === "string") return value.toLowerCase().includes(text);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => containsText(part, text));
}
