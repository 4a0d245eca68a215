import { Lock, Search } from "lucide-react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { useStreamSlot } from "../../state/connection/stream-slot";
import { hasCapability, isLive } from "../../state/derived/session";
import { Button, IconButton } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { sameSize, type TerminalView } from "./terminal-view";

const touchKeys = { Esc: "\x1b", Tab: "\t", "↑": "\x1b[A", "↓": "\x1b[B", "^C": "\x03" };

/** Buttons for the keys that a phone's keyboard lacks. */
function TouchKeys({ view: { terminal } }: { view: TerminalView }) {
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

export function Footer({ session, view }: { session: Session; view: TerminalView }) {
  const { grid, fitSize, focused, passive, refused } = useStore(view.state);
  const waiting = useStreamSlot() === "waiting";
  const live = isLive(session);
  const writable = live && canWrite() && hasCapability(session, "input") && !refused;
  return (
    <div className="terminal-footer row dim">
      {!writable && (
        <span className="row">
          <Lock size={12} />
          {live ? `Read-only: ${canWrite() ? "this runtime takes no input" : "you are a viewer"}` : "Last screen"}
        </span>
      )}
      {(writable || focused) && (
        <span className="row wide-only">
          <Keys binding="Control+Backquote" />
          {focused ? "leaves the terminal" : "to type"}
        </span>
      )}
      {writable && <TouchKeys view={view} />}
      <span className="grow" />
      {live && !hasCapability(session, "stream") && (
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
      {grid &&
        live &&
        canWrite() &&
        hasCapability(session, "resize") &&
        (!focused || passive) &&
        !sameSize(grid, fitSize) && (
          <Button small title="Resize the terminal to fill this window" onClick={() => view.focusAndFill()}>
            Fit
          </Button>
        )}
      <IconButton small icon={Search} label="Find" onClick={() => view.find()} />
    </div>
  );
}
