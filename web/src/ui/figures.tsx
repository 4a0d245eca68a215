import { create } from "zustand";

const useRoughNow = create(() => Date.now());
setInterval(() => useRoughNow.setState(Date.now(), true), 10_000);

function ageOf(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function Age({ since }: { since: string }) {
  const age = useRoughNow((now) => ageOf(now - Date.parse(since)));
  return (
    <time className="dim" dateTime={since} title={dateAndTime.format(new Date(since))}>
      {age}
    </time>
  );
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** A time to the second, with its date unless that is today. */
export function clockTime(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? clock : dateAndTime).format(date);
}

/** A length of time, as 4:05 or 1:04:05. */
export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (n: number) => String(n).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

export function LinesChanged({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="lines-changed">
      {additions > 0 && <span className="good">+{additions}</span>}
      {deletions > 0 && <span className="bad">−{deletions}</span>}
    </span>
  );
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
