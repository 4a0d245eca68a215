import { useEffect } from "react";
import type { Session } from "../../api/types";
import { useStreamSlot } from "../connection/stream-slot";
import { markSeen } from "./store";

/** Marks a session's finished work as seen while the component is mounted in a visible browser tab. */
export function useMarkSeen(session?: Session) {
  const visible = useStreamSlot() !== "hidden";
  useEffect(() => {
    if (visible && session) markSeen([session]);
  }, [session, visible]);
}
