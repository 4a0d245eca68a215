import type { Session } from "../api/types";
import { LandForm } from "../features/land/LandForm";
import { ForkForm } from "../features/new-session/ForkForm";
import { NewSessionDialog } from "../features/new-session/NewSessionDialog";
import { SettingsForm } from "../features/new-session/SettingsForm";
import type { Command } from "../features/palette/command";
import { Palette } from "../features/palette/Palette";
import { ShortcutsDialog } from "../features/palette/ShortcutsDialog";
import { RemoveDialog } from "../features/remove/RemoveDialog";
import { RewindForm } from "../features/timeline/RewindForm";
import { closeOverlay, type Overlay, useIntents } from "../state/page/intents";
import { useSession } from "../state/sessions/store";
import { Dialog } from "../ui/Dialog";

/** Shows the open dialog, if there is one. */
export default function Overlays({ commands }: { commands: Command[] }) {
  const overlay = useIntents(({ overlay }) => overlay);
  if (!overlay) return null;
  switch (overlay.name) {
    case "palette":
      return <Palette commands={commands} />;
    case "keys":
      return <ShortcutsDialog commands={commands} />;
    case "new-session":
      return <NewSessionDialog from={overlay.from} race={overlay.race} />;
    case "remove":
      return <RemoveDialog sessions={overlay.sessions} />;
    default:
      return <SessionDialog overlay={overlay} />;
  }
}

type SessionOverlay = Extract<Overlay, { sessionId: string }>;

const verbs = { land: "Land", rewind: "Rewind", fork: "Fork", settings: "Approvals and budget of" };

function SessionDialog({ overlay }: { overlay: SessionOverlay }) {
  const session = useSession(overlay.sessionId);
  return (
    <Dialog title={`${verbs[overlay.name]} ${session ? `“${session.title}”` : "a session"}`} onClose={closeOverlay}>
      {session ? formFor(overlay, session) : <p className="dialog-body dim">The session has been removed.</p>}
    </Dialog>
  );
}

function formFor(overlay: SessionOverlay, session: Session) {
  switch (overlay.name) {
    case "land":
      return <LandForm session={session} reviewed={overlay.tree} race={overlay.race} />;
    case "rewind":
      return <RewindForm session={session} initialCheckpoint={overlay.checkpoint} />;
    case "fork":
      return <ForkForm origin={session} initialCheckpoint={overlay.checkpoint} />;
    case "settings":
      return <SettingsForm session={session} />;
  }
}
