import { useEffect } from "react";
import type { Session } from "../api/types";
import { markSeen } from "./sessions";
import { useStreamSlot } from "./stream-slot";

/** Finished work counts as seen once it is on show in a visible tab. */
export function useMarkSeen(session?: Session) {
  const visible = useStreamSlot() !== "hidden";
  useEffect(() => {
    if (visible && session) markSeen([session]);
  }, [session, visible]);
}
