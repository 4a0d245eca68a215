import { mayAct } from "../../state/connection/access";
import { closeOverlay } from "../../state/page/intents";
import { Dialog } from "../../ui/Dialog";
import { Keys, onApple } from "../../ui/Keys";
import type { Command } from "./command";
import { leaveChord } from "./useShortcuts";

interface Entry extends Omit<Command, "run"> {
  /** It changes something, so it does nothing for a viewer. */
  acts?: boolean;
}

const modifier = onApple ? "$mod" : "Control+Shift";
const terminalKeys = [
  { label: "Leave the terminal", keys: leaveChord },
  { label: "Find", keys: `${modifier}+f` },
  { label: "Copy", keys: `${modifier}+c` },
  { label: "Paste", keys: `${modifier}+v`, acts: true },
  { label: "A new line in an agent's prompt", keys: "Shift+Enter", acts: true },
];

const requestKeys = [
  { label: "Approve", keys: "a", acts: true },
  { label: "Deny, decline or dismiss", keys: "d", acts: true },
  { label: "Next in the inbox", keys: "j" },
  { label: "Previous in the inbox", keys: "k" },
];

const diffKeys = [
  { label: "Next line", keys: "ArrowDown" },
  { label: "Previous line", keys: "ArrowUp" },
  { label: "Comment on the line", keys: "Enter", acts: true },
  { label: "Keep the comment", keys: "$mod+Enter", acts: true },
  { label: "Mark the file as viewed", keys: "v" },
];

const stripKeys = [
  { label: "Back a little", keys: "ArrowLeft" },
  { label: "On a little", keys: "ArrowRight" },
  { label: "To the start", keys: "Home" },
  { label: "Return to live", keys: "End" },
];

export function KeyList({ commands }: { commands: Command[] }) {
  return (
    <Dialog title="Keyboard" onClose={closeOverlay}>
      <div className="dialog-body">
        <Section title="Outside the terminal" entries={commands} />
        <Section title="On an escalation" entries={requestKeys} />
        <Section title="In the diff" entries={diffKeys} />
        <Section title="On the timeline" entries={stripKeys} />
        <Section title="In the terminal, which gets every other key" entries={terminalKeys} />
      </div>
    </Dialog>
  );
}

function Section({ title, entries }: { title: string; entries: Entry[] }) {
  return (
    <section>
      <h3 className="caption">{title}</h3>
      <ul className="key-list">
        {entries.map(
          ({ label, keys, acts }) =>
            keys &&
            (!acts || mayAct()) && (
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
