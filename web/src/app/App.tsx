import "./app.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { type ComponentType, lazy, Suspense, useEffect } from "react";
import { useToken } from "../api/token";
import { Alerts } from "../features/header/Alerts";
import { Header } from "../features/header/Header";
import { useTabBadge } from "../features/header/useTabBadge";
import { FirstRun } from "../features/new-session/FirstRun";
import { useShortcuts } from "../features/palette/useShortcuts";
import { SignedOut } from "../features/sign-in/SignedOut";
import { startFeed } from "../state/connection/feed";
import { startNotifying } from "../state/page/notifications";
import { queryClient } from "../state/queries/client";
import { type Page, type Route, rememberRoute, useRoute } from "../state/routing/route";
import { useSession, useSessions } from "../state/sessions/store";
import { Boundary } from "../ui/Boundary";
import { Loading } from "../ui/states";
import { useCommands } from "./commands";
import { TerminalPage } from "./TerminalPage";
import { useSettingsMenu } from "./useSettingsMenu";
import { Workspace } from "./Workspace";
import { Races } from "./with-escalations";

const pages: Record<Page, ComponentType> = {
  backlog: lazy(() => import("../features/backlog/Backlog")),
  inbox: lazy(() => import("../features/escalations/Inbox")),
  races: Races,
  workers: lazy(() => import("../features/workers/Workers")),
};
const Overlays = lazy(() => import("./Overlays"));
const SessionTable = lazy(() => import("../features/table/SessionTable"));

/**
 * The root component. It shows the sign-in page, or else starts the feed (the connection to the server) and shows the
 * view that the URL selects.
 */
export function App() {
  const token = useToken();
  return (
    <QueryClientProvider client={queryClient}>
      <Boundary>{token === null ? <SignedOut /> : <SignedIn key={token} />}</Boundary>
    </QueryClientProvider>
  );
}

function SignedIn() {
  const route = useRoute();
  const { view, sessionId, tab } = route;
  const commands = useCommands(route);
  const settings = useSettingsMenu();

  useEffect(startFeed, []);
  useEffect(startNotifying, []);
  useEffect(() => rememberRoute({ view, sessionId, tab }), [view, sessionId, tab]);
  useShortcuts(commands);
  useTabBadge(useSession(sessionId)?.title);

  return (
    <>
      {view !== "terminal" && <Header mode={view} settings={settings} />}
      <View {...route} />
      <Alerts />
      <Suspense>
        <Overlays commands={commands} />
      </Suspense>
    </>
  );
}

function View({ view, sessionId, tab }: Route) {
  const loaded = useSessions(({ loaded }) => loaded);
  const empty = useSessions(({ byId }) => byId.size === 0);
  if (!loaded) return <Loading />;
  if (view === "terminal") return <TerminalPage sessionId={sessionId} />;
  if (view !== "workspace" && view !== "table") {
    const Shown = pages[view];
    return (
      <Boundary key={view}>
        <Shown />
      </Boundary>
    );
  }
  if (empty) {
    return (
      <main className="column">
        <FirstRun />
      </main>
    );
  }
  if (view === "workspace") return <Workspace sessionId={sessionId} tab={tab} />;
  return (
    <Boundary>
      <SessionTable />
    </Boundary>
  );
}
