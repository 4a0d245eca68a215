import { Lock, Search } from "lucide-react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { mayAct } from "../../state/connection/access";
import { useStreamSlot } from "../../state/connection/stream-slot";
import { can, isLive } from "../../state/derived/session";
import { Button, IconButton } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { sameSize, type Viewer } from "./terminal-view";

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

export function Footer({ session, viewer }: { session: Session; viewer: Viewer }) {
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
