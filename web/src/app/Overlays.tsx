import { LandDialog } from "../features/land/LandDialog";
import { NewSessionDialog } from "../features/new-session/NewSessionDialog";
import { SettingsDialog } from "../features/new-session/SettingsDialog";
import type { Command } from "../features/palette/command";
import { KeyList } from "../features/palette/KeyList";
import { Palette } from "../features/palette/Palette";
import { RemoveDialog } from "../features/remove/RemoveDialog";
import { useIntents } from "../state/intents";

export default function Overlays({ commands }: { commands: Command[] }) {
  const overlay = useIntents(({ overlay }) => overlay);
  switch (overlay?.name) {
    case "palette":
      return <Palette commands={commands} />;
    case "keys":
      return <KeyList commands={commands} />;
    case "new-session":
      return <NewSessionDialog from={overlay.from} />;
    case "land":
      return <LandDialog sessionId={overlay.sessionId} tree={overlay.tree} />;
    case "settings":
      return <SettingsDialog sessionId={overlay.sessionId} />;
    case "remove":
      return <RemoveDialog sessions={overlay.sessions} />;
    case undefined:
      return null;
  }
}
