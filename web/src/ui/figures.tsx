import { create } from "zustand";

const useNow = create(() => Date.now());
setInterval(() => useNow.setState(Date.now(), true), 10_000);

function ageOf(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function Age({ since }: { since: string }) {
  const age = useNow((now) => ageOf(now - Date.parse(since)));
  return (
    <time className="dim" dateTime={since} title={dateAndTime.format(new Date(since))}>
      {age}
    </time>
  );
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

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
