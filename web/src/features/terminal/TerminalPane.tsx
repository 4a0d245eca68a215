import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { Lock, Search, SquareTerminal, X } from "lucide-react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { mayAct } from "../../state/connection/access";
import { useStreamSlot } from "../../state/connection/stream-slot";
import { can, isLive, waitOf, wasLaunched } from "../../state/derived/summary";
import { useIsPast } from "../../state/routing/shown-moment";
import { Button, IconButton } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { Blank, Failure, Loading } from "../../ui/states";
import { PastTerminal } from "./PastTerminal";
import { SearchBar } from "./SearchBar";
import { sameSize, type Viewer } from "./terminal-view";
import { useViewer } from "./useTerminalView";

export default function TerminalPane({ session }: { session: Session }) {
  const past = useIsPast();
  if (wasLaunched(session)) return past ? <PastTerminal sessionId={session.id} /> : <OpenTerminal session={session} />;
  if (!isLive(session)) return <Blank icon={SquareTerminal} title="It ended before it had a terminal" />;
  return (
    <Loading>
      {session.status === "queued" ? "Waiting for a worker…" : (waitOf(session) ?? "Preparing the session…")}
    </Loading>
  );
}

function OpenTerminal({ session }: { session: Session }) {
  const { viewer, host } = useViewer(session);
  const { grid, findRequests, undelivered } = useStore(viewer.state);
  const dismiss = () => {
    viewer.state.setState({ undelivered: undefined });
    viewer.terminal.focus();
  };
  return (
    <section className="column" aria-label="Terminal">
      <div className="terminal-stage">
        <div ref={host} className="terminal-host" data-terminal />
        {!grid && <Loading>Opening the terminal…</Loading>}
        {findRequests > 0 && <SearchBar viewer={viewer} requests={findRequests} />}
        {undelivered && (
          <Failure {...undelivered}>
            <IconButton icon={X} label="Dismiss" onClick={dismiss} />
          </Failure>
        )}
      </div>
      <Footer session={session} viewer={viewer} />
    </section>
  );
}

const touchKeys = { Esc: "\x1b", Tab: "\t", "↑": "\x1b[A", "↓": "\x1b[B", "^C": "\x03" };

/** What a phone's keyboard lacks. */
function TouchKeys({ viewer: { terminal } }: { viewer: Viewer }) {
  const press = (keys: string) =>
    terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace("[", "O") : keys);
  return (
    <span className="touch-keys row phone-only" data-repeatable>
      {Object.entries(touchKeys).map(([name, keys]) => (
        <Button small key={name} onPointerDown={(event) => event.preventDefault()} onClick={() => press(keys)}>
          {name}
        </Button>
      ))}
    </span>
  );
}

function Footer({ session, viewer }: { session: Session; viewer: Viewer }) {
  const { grid, room, focused, passive, refused } = useStore(viewer.state);
  const waiting = useStreamSlot() === "waiting";
  const live = isLive(session);
  const writable = live && mayAct() && can(session, "input") && !refused;
  return (
    <div className="terminal-footer row dim">
      {!writable && (
        <span className="row">
          <Lock size={12} />
          {live ? `Read-only: ${mayAct() ? "this runtime takes no input" : "you are a viewer"}` : "Last screen"}
        </span>
      )}
      {(writable || focused) && (
        <span className="row wide-only">
          <Keys binding="Control+Backquote" />
          {focused ? "leaves the terminal" : "to type"}
        </span>
      )}
      {writable && <TouchKeys viewer={viewer} />}
      <span className="grow" />
      {live && !can(session, "stream") && (
        <span className="tag" title="This runtime can't stream, so its screen is read twice a second">
          polled
        </span>
      )}
      {live && waiting && (
        <span className="tag" title="Other tabs hold the live streams. Click or type here to take one.">
          delayed
        </span>
      )}
      {grid && <span className="wide-only" title="Columns and rows">{`${grid.cols}×${grid.rows}`}</span>}
      {grid && live && mayAct() && can(session, "resize") && (!focused || passive) && !sameSize(grid, room) && (
        <Button small title="Resize the terminal to fill this window" onClick={() => viewer.focusAndFill()}>
          Fit
        </Button>
      )}
      <IconButton small icon={Search} label="Find" onClick={() => viewer.find()} />
    </div>
  );
}
