import { SquareTerminal, TriangleAlert } from "lucide-react";
import { use, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useStore } from "zustand";
import { addChangeSource } from "../../state/page/playback";
import { useTheme } from "../../state/preferences/theme";
import { useShownMoment } from "../../state/routing/shown-moment";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { openRecording } from "./recording";
import { terminalThemes } from "./themes";
import { fontsLoaded, scrollToCursor } from "./xterm";

export function PastTerminal({ sessionId }: { sessionId: string }) {
  use(fontsLoaded);
  const [{ terminal, playhead }] = useState(() => openRecording(sessionId));
  const grid = useRef<HTMLDivElement>(null);

  const theme = useTheme();
  useLayoutEffect(() => {
    terminal.options.theme = terminalThemes[theme];
  }, [terminal, theme]);

  useEffect(() => {
    const host = grid.current?.parentElement;
    if (!grid.current || !host) return;
    terminal.open(grid.current);
    terminal.textarea?.setAttribute("aria-label", "The terminal as it was");
    terminal.onWriteParsed(() => scrollToCursor(terminal, host));
    const follow = () => {
      const shown = useShownMoment.getState();
      if (shown.sessionId === sessionId && shown.moment) void playhead.show(shown.moment.time);
    };
    follow();
    const endings = [useShownMoment.subscribe(follow), addChangeSource((time) => playhead.nextChange(time))];
    return () => {
      for (const end of endings) end();
      playhead.close();
      // xterm.js parses writes asynchronously, so dispose of the terminal only after the pending ones.
      terminal.write("", () => setTimeout(() => terminal.dispose()));
    };
  }, [sessionId, terminal, playhead]);

  const drawn = useStore(playhead.state, ({ time }) => time !== undefined);
  const blank = useStore(playhead.state, ({ blank }) => blank);
  const notice = useStore(playhead.state, ({ notice }) => notice);
  const problem = useStore(playhead.state, ({ problem }) => problem);
  return (
    <section className="column" aria-label="Terminal">
      <div className="terminal-stage">
        <div className="terminal-host">
          <div ref={grid} className="terminal-grid" />
        </div>
        {problem && <Failure title="Could not read the recording" problem={problem} />}
        {!problem && !drawn && <Loading />}
        {!problem && drawn && blank && !notice && (
          <EmptyState icon={SquareTerminal} title="Nothing had been printed yet" />
        )}
      </div>
      {notice && (
        <p className="terminal-footer row" role="status">
          <TriangleAlert size={13} className="bad" />
          <span className="clip">Not all of it can be shown: {notice}.</span>
        </p>
      )}
    </section>
  );
}
