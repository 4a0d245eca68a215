import "./header.css";
import { Search, Settings2 } from "lucide-react";
import { useConnection } from "../../state/feed";
import { openOverlay } from "../../state/intents";
import type { Mode } from "../../state/preferences";
import { go, modeLink } from "../../state/route";
import { useStandings } from "../../state/sessions";
import { needsYou } from "../../state/standing";
import { Button } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { Link } from "../../ui/Link";
import { Menu, type MenuItem } from "../../ui/Menu";
import { StatusMark } from "../../ui/StatusMark";

const modes: [Mode, string][] = [
  ["table", "Table"],
  ["workspace", "Workspace"],
];

const connections = {
  connecting: { mark: "waiting", words: "Connecting" },
  connected: { mark: "working", words: "Connected" },
  disconnected: { mark: "away", words: "Disconnected" },
} as const;

interface Props {
  mode: Mode;
  settings: MenuItem[];
  onNextInNeed(): void;
}

export function Header({ mode, settings, onNextInNeed }: Props) {
  const count = useStandings((standings) => standings.filter(needsYou).length);
  const connection = connections[useConnection(({ state }) => state)];
  return (
    <header className="header">
      <div className="row">
        <h1 className="row">
          <span className={count > 0 ? "lamp lit" : "lamp"} />
          <span className="header-name">Andon</span>
        </h1>
        <nav className="modes" aria-label="Mode">
          {modes.map(([name, label]) => (
            <Link key={name} href={modeLink(name)} aria-current={name === mode ? "page" : undefined} onFollow={go}>
              {label}
            </Link>
          ))}
        </nav>
      </div>
      <button
        type="button"
        className="header-jump row dim"
        aria-label="Jump to a session or command"
        onClick={() => openOverlay({ name: "palette" })}
      >
        <Search size={14} />
        <span className="grow clip wide-only">Jump to a session or command</span>
        <span className="wide-only">
          <Keys binding="$mod+k" />
        </span>
      </button>
      <div className="header-end row">
        {count > 0 && (
          <Button className="needs" title="Go to the next that needs you" onClick={onNextInNeed}>
            {count} {count === 1 ? "needs" : "need"} you
          </Button>
        )}
        <span className="header-connection row dim wide-only" role="status">
          <StatusMark mark={connection.mark} />
          {connection.words}
        </span>
        <Menu label="Settings" icon={Settings2} items={settings} />
      </div>
    </header>
  );
}
