import { LandDialog } from "../features/land/LandDialog";
import { ForkDialog } from "../features/new-session/ForkDialog";
import { NewSessionDialog } from "../features/new-session/NewSessionDialog";
import { SettingsDialog } from "../features/new-session/SettingsDialog";
import type { Command } from "../features/palette/command";
import { KeyList } from "../features/palette/KeyList";
import { Palette } from "../features/palette/Palette";
import { RemoveDialog } from "../features/remove/RemoveDialog";
import { RewindDialog } from "../features/timeline/RewindDialog";
import { useIntents } from "../state/intents";

export default function Overlays({ commands }: { commands: Command[] }) {
  const overlay = useIntents(({ overlay }) => overlay);
  switch (overlay?.name) {
    case "palette":
      return <Palette commands={commands} />;
    case "keys":
      return <KeyList commands={commands} />;
    case "new-session":
      return <NewSessionDialog from={overlay.from} race={overlay.race} />;
    case "land":
      return <LandDialog sessionId={overlay.sessionId} tree={overlay.tree} race={overlay.race} />;
    case "rewind":
      return <RewindDialog sessionId={overlay.sessionId} checkpoint={overlay.checkpoint} />;
    case "fork":
      return <ForkDialog sessionId={overlay.sessionId} checkpoint={overlay.checkpoint} />;
    case "settings":
      return <SettingsDialog sessionId={overlay.sessionId} />;
    case "remove":
      return <RemoveDialog sessions={overlay.sessions} />;
    case undefined:
      return null;
  }
}
