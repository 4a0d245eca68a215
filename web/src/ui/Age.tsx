import { create } from "zustand";
import { dateAndTime } from "./format";

export const useRoughNow = create(() => Date.now());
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
