import { canWrite } from "../../state/connection/access";
import { closeOverlay } from "../../state/page/intents";
import { Dialog } from "../../ui/Dialog";
import { isApple, Keys } from "../../ui/Keys";
import type { Command } from "./command";
import { leaveTerminalKeys } from "./useShortcuts";

interface Shortcut extends Omit<Command, "run"> {
  /** Whether the shortcut changes something. Such shortcuts are hidden from viewers. */
  needsWrite?: boolean;
}

const modifier = isApple ? "$mod" : "Control+Shift";
const terminalKeys = [
  { label: "Leave the terminal", keys: leaveTerminalKeys },
  { label: "Find", keys: `${modifier}+f` },
  { label: "Copy", keys: `${modifier}+c` },
  { label: "Paste", keys: `${modifier}+v`, needsWrite: true },
  { label: "A new line in an agent's prompt", keys: "Shift+Enter", needsWrite: true },
];

const escalationKeys = [
  { label: "Approve", keys: "a", needsWrite: true },
  { label: "Deny, decline or dismiss", keys: "d", needsWrite: true },
  { label: "Next in the inbox", keys: "j" },
  { label: "Previous in the inbox", keys: "k" },
];

const diffKeys = [
  { label: "Next line", keys: "ArrowDown" },
  { label: "Previous line", keys: "ArrowUp" },
  { label: "Comment on the line", keys: "Enter", needsWrite: true },
  { label: "Save the comment", keys: "$mod+Enter", needsWrite: true },
  { label: "Mark the file as viewed", keys: "v" },
];

const timelineKeys = [
  { label: "Back a little", keys: "ArrowLeft" },
  { label: "Forward a little", keys: "ArrowRight" },
  { label: "To the start", keys: "Home" },
  { label: "Return to live", keys: "End" },
];

export function ShortcutsDialog({ commands }: { commands: Command[] }) {
  return (
    <Dialog title="Keyboard" onClose={closeOverlay}>
      <div className="dialog-body">
        <Section title="Outside the terminal" entries={commands} />
        <Section title="On an escalation" entries={escalationKeys} />
        <Section title="In the diff" entries={diffKeys} />
        <Section title="On the timeline" entries={timelineKeys} />
        <Section title="In the terminal, which gets every other key" entries={terminalKeys} />
      </div>
    </Dialog>
  );
}

function Section({ title, entries }: { title: string; entries: Shortcut[] }) {
  return (
    <section>
      <h3 className="caption">{title}</h3>
      <ul className="key-list">
        {entries.map(
          ({ label, keys, needsWrite }) =>
            keys &&
            (!needsWrite || canWrite()) && (
              <li key={label} className="row">
                <span className="grow">{label}</span>
                <Keys binding={keys} />
              </li>
            ),
        )}
      </ul>
    </section>
  );
}
