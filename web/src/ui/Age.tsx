import { create } from "zustand";
import { dateTimeFormat } from "./format";

/** The current time, updated every ten seconds. */
const useCoarseClock = create(() => Date.now());

setInterval(() => useCoarseClock.setState(Date.now(), true), 10_000);

function formatAge(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

/** Shows how long ago a time was, as in "5m". */
export function Age({ since }: { since: string }) {
  const age = useCoarseClock((now) => formatAge(now - Date.parse(since)));
  return (
    <time className="dim" dateTime={since} title={dateTimeFormat.format(new Date(since))}>
      {age}
    </time>
  );
}
