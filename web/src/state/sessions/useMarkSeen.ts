import { useEffect } from "react";
import type { Session } from "../../api/types";
import { useStreamSlot } from "../connection/stream-slot";
import { markSeen } from "./store";

/** Finished work counts as seen once it is on show in a visible tab. */
export function useMarkSeen(session?: Session) {
  const visible = useStreamSlot() !== "hidden";
  useEffect(() => {
    if (visible && session) markSeen([session]);
  }, [session, visible]);
}
