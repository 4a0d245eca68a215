import type { LogEntry } from "../../state/events/log-entries";

/** Returns whether an entry's line or its events contain `text`, which must be in lower case. */
export function hasText({ text: shown, events }: LogEntry, text: string): boolean {
  return (
    containsText(shown, text) || events.some(({ type, actor, payload }) => containsText([type, actor, payload], text))
  );
}

/** Searches the strings in a value, recursively. Field names are not searched. */
function containsText(value: unknown, text: string): boolean {
  if (typeof value === "string") return value.toLowerCase().includes(text);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => containsText(part, text));
}
