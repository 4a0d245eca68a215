import { ChevronLeft } from "lucide-react";
import type { Session } from "../api/types";
import { SessionHeading } from "../features/session/SessionHeading";
import { SessionNotice } from "../features/session/SessionNotice";
import { sessionLink } from "../state/routing/links";
import { navigateTo } from "../state/routing/route";
import { useSession } from "../state/sessions/store";
import { useMarkSeen } from "../state/sessions/useMarkSeen";
import { Boundary } from "../ui/Boundary";
import { IconButton } from "../ui/Button";
import { NoSuchSession } from "./SessionPane";
import { TerminalPane } from "./tabs";

/** A page that shows one terminal in the whole window. */
export function TerminalPage({ sessionId }: { sessionId?: string }) {
  const session = useSession(sessionId);
  return session ? <Standalone session={session} /> : <NoSuchSession />;
}

function Standalone({ session }: { session: Session }) {
  useMarkSeen(session);
  const back = (
    <IconButton icon={ChevronLeft} label="Open in the workspace" onClick={() => navigateTo(sessionLink(session.id))} />
  );
  return (
    <main className="terminal-page column" tabIndex={-1}>
      <SessionHeading session={session} before={back} />
      <SessionNotice session={session} />
      <Boundary key={session.id}>
        <TerminalPane session={session} />
      </Boundary>
    </main>
  );
}
