import { client, responseBody } from "../../api/client";
import { responseTimeout } from "../../api/stream";
import { Playhead } from "./playhead";
import { ScreenWriter } from "./screen";
import { newTerminal } from "./xterm";

/** Returns a read-only terminal that plays a session's recording. It cannot send input or resize the session. */
export function openRecording(id: string) {
  const terminal = newTerminal();
  terminal.options.disableStdin = true;
  terminal.attachCustomKeyEventHandler(() => false);
  const screen = new ScreenWriter(terminal);
  const playhead = new Playhead({
    read: (query) =>
      responseBody(
        client.GET("/sessions/{id}/playback", {
          params: { path: { id }, query },
          signal: AbortSignal.timeout(responseTimeout),
        }),
      ),
    draw: (frame) => screen.draw(frame),
  });
  return { terminal, playhead };
}
