import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { SquareTerminal, X } from "lucide-react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { isLive, waitReason, wasLaunched } from "../../state/derived/session";
import { useIsPast } from "../../state/routing/shown-moment";
import { IconButton } from "../../ui/Button";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { Footer } from "./Footer";
import { PastTerminal } from "./PastTerminal";
import { SearchBar } from "./SearchBar";
import { useTerminalView } from "./useTerminalView";

/** The Terminal tab: the live terminal, or its recording while the past is shown. */
export default function TerminalPane({ session }: { session: Session }) {
  const past = useIsPast();
  if (wasLaunched(session)) return past ? <PastTerminal sessionId={session.id} /> : <LiveTerminal session={session} />;
  if (!isLive(session)) return <EmptyState icon={SquareTerminal} title="It ended before it had a terminal" />;
  return (
    <Loading>
      {session.status === "queued" ? "Waiting for a worker…" : (waitReason(session) ?? "Preparing the session…")}
    </Loading>
  );
}

function LiveTerminal({ session }: { session: Session }) {
  const { view, host } = useTerminalView(session);
  const { grid, findRequests, undelivered } = useStore(view.state);
  const dismiss = () => {
    view.state.setState({ undelivered: undefined });
    view.terminal.focus();
  };
  return (
    <section className="column" aria-label="Terminal">
      <div className="terminal-stage">
        <div ref={host} className="terminal-host" data-terminal />
        {!grid && <Loading>Opening the terminal…</Loading>}
        {findRequests > 0 && <SearchBar view={view} requests={findRequests} />}
        {undelivered && (
          <Failure {...undelivered}>
            <IconButton icon={X} label="Dismiss" onClick={dismiss} />
          </Failure>
        )}
      </div>
      <Footer session={session} view={view} />
    </section>
  );
}
