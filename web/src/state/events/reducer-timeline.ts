import type { LogEvent, Session } from "../../api/types";

/** What checkpoints and rewinds change in a session. */
export function changeByTimeline({ type, payload }: LogEvent): Partial<Session> | undefined {
  switch (type) {
    case "checkpoint.created":
      return { checkpoint: payload.id };
    case "rewind.requested":
      return { rewinding: true };
    case "rewind.finished":
      return { rewinding: false, rewound: payload, checkpoint: payload.checkpoint, taken_back: payload.taken_back };
    case "rewind.failed":
      return { rewinding: false };
    default:
      return undefined;
  }
}
