import "./header.css";
import { Inbox, ListTodo, Search, Settings2 } from "lucide-react";
import { useShallow } from "zustand/react/shallow";
import { useReadOnly } from "../../state/connection/access";
import { useConnection } from "../../state/connection/feed";
import { describeTotal } from "../../state/derived/usage";
import { openOverlay } from "../../state/page/intents";
import type { Mode } from "../../state/preferences/store";
import { useRemovedUsage } from "../../state/queries/useRemovedUsage";
import { backlogLink, inboxLink, modeLink, raceLink, workersLink } from "../../state/routing/links";
import { navigateTo, type Page } from "../../state/routing/route";
import { useAttentionCount, useSummaries } from "../../state/sessions/store";
import { Button, IconButton } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { Link } from "../../ui/Link";
import { Menu, type MenuItem } from "../../ui/Menu";
import { StatusMark } from "../../ui/StatusMark";
import { useTrackRemovedUsage } from "./useTrackRemovedUsage";

const modes: [Mode, string][] = [
  ["table", "Table"],
  ["workspace", "Workspace"],
];

const pages = [
  { label: "Races", run: () => navigateTo(raceLink()) },
  { label: "Workers", run: () => navigateTo(workersLink) },
];

const connections = {
  connecting: { mark: "waiting", label: "Connecting" },
  connected: { mark: "working", label: "Connected" },
  disconnected: { mark: "away", label: "Disconnected" },
} as const;

interface Props {
  mode: Mode | Page;
  settings: MenuItem[];
}

export function Header({ mode, settings }: Props) {
  const count = useAttentionCount();
  const readOnly = useReadOnly();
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
            <Link
              key={name}
              href={modeLink(name)}
              aria-current={name === mode ? "page" : undefined}
              onNavigate={navigateTo}
            >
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
        <Total />
        {readOnly && (
          <span className="tag" title="This browser has a viewer's token">
            Read-only
          </span>
        )}
        <IconButton icon={ListTodo} label="Open the backlog" onClick={() => navigateTo(backlogLink())} />
        {count > 0 ? (
          <Button className="needs" title="Open the inbox" onClick={() => navigateTo(inboxLink)}>
            {count} {count === 1 ? "needs" : "need"} you
          </Button>
        ) : (
          <IconButton icon={Inbox} label="Open the inbox" onClick={() => navigateTo(inboxLink)} />
        )}
        <span className="header-connection row dim wide-only" role="status">
          <StatusMark mark={connection.mark} />
          {connection.label}
        </span>
        <Menu label="Settings" icon={Settings2} items={[...pages, ...settings]} />
      </div>
    </header>
  );
}

function Total() {
  useTrackRemovedUsage();
  const removed = useRemovedUsage();
  const total = useSummaries(
    useShallow((summaries) => {
      const sessions = summaries.map(({ session }) => session);
      return describeTotal(sessions, removed);
    }),
  );
  return (
    total && (
      <span className="clip dim wide-only" title={total.long}>
        {total.short}
      </span>
    )
  );
}
