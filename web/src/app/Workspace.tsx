import { ChevronLeft, PanelLeft, PanelRight } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Group, Panel, Separator, useDefaultLayout } from "react-resizable-panels";
import type { Session } from "../api/types";
import { Rail } from "../features/rail/Rail";
import { SessionHeading } from "../features/session/SessionHeading";
import { modeLink, sessionLink } from "../state/routing/links";
import { lastSessionId, navigateTo } from "../state/routing/route";
import { useSession, useSessions, useSummaries } from "../state/sessions/store";
import { IconButton } from "../ui/Button";
import { usePhone } from "../ui/usePhone";
import { panes, togglePane } from "./panes";
import { NoSuchSession, SessionPane } from "./SessionPane";
import { Details } from "./with-escalations";

interface Props {
  sessionId?: string;
  tab?: string;
}

/** The main view: the rail (the list of sessions), one session and its cards. A phone shows one at a time. */
export function Workspace(props: Props) {
  const session = useSession(props.sessionId);
  useLeaveWhenRemoved(props.sessionId, session);
  return usePhone() ? <OnePane {...props} session={session} /> : <ThreePanes {...props} session={session} />;
}

function OnePane({ sessionId, session, tab }: Props & { session?: Session }) {
  if (!sessionId) return <Rail />;
  if (!session) return <NoSuchSession />;
  const back = <IconButton icon={ChevronLeft} label="All sessions" onClick={() => navigateTo(modeLink("workspace"))} />;
  return <SessionPane session={session} tab={tab} heading={<SessionHeading session={session} before={back} />} />;
}

const sidePanelProps = {
  collapsible: true,
  minSize: 200,
  maxSize: "40%",
  groupResizeBehavior: "preserve-pixel-size",
} as const;

function ThreePanes({ sessionId, session, tab }: Props & { session?: Session }) {
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({ id: "andon.panes", storage: localStorage });
  const [railShown, setRailShown] = useState(true);
  const [detailsShown, setDetailsShown] = useState(true);

  useEffect(() => {
    if (sessionId) return;
    const id = (useSessions.getState().byId.get(lastSessionId() ?? "") ?? useSummaries.getState()[0]?.session)?.id;
    if (id) navigateTo(sessionLink(id), { replace: true });
  }, [sessionId]);

  const heading = session && (
    <SessionHeading
      session={session}
      before={
        <IconButton
          icon={PanelLeft}
          label="Session list"
          aria-expanded={railShown}
          onClick={() => togglePane("rail")}
        />
      }
      after={
        <IconButton
          icon={PanelRight}
          label="Details"
          aria-expanded={detailsShown}
          onClick={() => togglePane("details")}
        />
      }
    />
  );
  return (
    <Group className="panes" defaultLayout={defaultLayout} onLayoutChanged={onLayoutChanged}>
      <Panel
        id="rail"
        {...sidePanelProps}
        defaultSize={272}
        panelRef={panes.rail}
        onResize={(s) => setRailShown(s.inPixels > 0)}
      >
        {railShown && <Rail currentId={sessionId} />}
      </Panel>
      <Separator className="pane-edge" aria-label="Resize the session list" />
      <Panel id="session" minSize={320}>
        {session ? <SessionPane session={session} tab={tab} heading={heading} /> : sessionId && <NoSuchSession />}
      </Panel>
      <Separator className="pane-edge" aria-label="Resize the details" />
      <Panel
        id="details"
        {...sidePanelProps}
        defaultSize={310}
        panelRef={panes.details}
        onResize={(s) => setDetailsShown(s.inPixels > 0)}
      >
        {session && detailsShown && <Details key={session.id} session={session} />}
      </Panel>
    </Group>
  );
}

function useLeaveWhenRemoved(sessionId?: string, session?: Session) {
  const lastShown = useRef<string>(undefined);
  useEffect(() => {
    if (sessionId && !session && lastShown.current === sessionId) navigateTo(modeLink("workspace"), { replace: true });
    lastShown.current = session?.id;
  }, [sessionId, session]);
}
