// A browser allows six HTTP/1.1 connections to an origin, across all of its tabs. Only the most recently used visible
// tabs get a slot in which to hold a stream, which leaves the other connections free for requests.
import { nanoid } from "nanoid";
import { create } from "zustand";

const maxStreams = 3;
const tabId = nanoid();
const channel = new BroadcastChannel("andon.streams");
const othersUsedAt = new Map<string, number>();
let usedAt = 0; // zero while hidden

/** Whether this tab may hold a stream, is visible but waiting for a slot, or is hidden. */
export const useStreamSlot = create<"held" | "waiting" | "hidden">(() => "hidden");

function updateSlot() {
  const ahead = [...othersUsedAt.values()].filter((time) => time > usedAt).length;
  useStreamSlot.setState(usedAt === 0 ? "hidden" : ahead < maxStreams ? "held" : "waiting", true);
}

function announce(time: number) {
  usedAt = time;
  channel.postMessage([tabId, time]);
  updateSlot();
}

function claim() {
  announce(document.hidden ? 0 : Math.max(Date.now(), ...othersUsedAt.values()) + 1);
}

function claimIfWaiting() {
  if (useStreamSlot.getState() !== "held") claim();
}

channel.onmessage = ({ data: [tab, time] }: MessageEvent<[string, number]>) => {
  if (time === 0) othersUsedAt.delete(tab);
  else othersUsedAt.set(tab, time);
  updateSlot();
};
document.addEventListener("visibilitychange", claim);
addEventListener("focus", claim);
addEventListener("pageshow", claim);
addEventListener("pagehide", () => announce(0));
addEventListener("keydown", claimIfWaiting, true);
addEventListener("pointerdown", claimIfWaiting, true);
claim();
