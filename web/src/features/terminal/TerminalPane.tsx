import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { SquareTerminal, X } from "lucide-react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { isLive, waitOf, wasLaunched } from "../../state/derived/session";
import { useIsPast } from "../../state/routing/shown-moment";
import { IconButton } from "../../ui/Button";
import { Blank, Failure, Loading } from "../../ui/states";
import { Footer } from "./Footer";
import { PastTerminal } from "./PastTerminal";
import { SearchBar } from "./SearchBar";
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
