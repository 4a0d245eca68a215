import type { Entry } from "../../state/events/log-entries";

/** Whether a row shows some text, or its events hold it. `text` is in lower case. */
export function hasText({ text: shown, events }: Entry, text: string): boolean {
  return holds(shown, text) || events.some(({ type, actor, payload }) => holds([type, actor, payload], text));
}

/** Looks through what a person would read of a value: its strings, and not the names of its fields. */
function holds(value: unknown, text: string): boolean {
  if (typeof value === "string") return value.toLowerCase().includes(text);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => holds(part, text));
}
