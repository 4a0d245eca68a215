export const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** Formats a time to the second, with its date unless that is today. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeFormat : dateTimeFormat).format(date);
}

/** Formats a duration, as in 4:05 or 1:04:05. */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  const two = (n: number) => String(n).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

/** Formats a count with its noun, as in "1 file" or "1,200 files". */
export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Escapes the control characters in a path, such as a newline, so that it is shown on one line and
 * in its true order.
 */
export function printable(path: string): string {
  return path.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (control) =>
    control < " " ? JSON.stringify(control).slice(1, -1) : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
