import * as Tabs from "@radix-ui/react-tabs";
import { SearchX } from "lucide-react";
import { lazy, type ReactNode, useEffect } from "react";
import type { Session } from "../api/types";
import { SessionNotice } from "../features/session/SessionNotice";
import { requestFocus, useIntents } from "../state/page/intents";
import { modeLink } from "../state/routing/links";
import { navigateTo, showTab } from "../state/routing/route";
import { useIsPast } from "../state/routing/shown-moment";
import { useMarkSeen } from "../state/sessions/useMarkSeen";
import { Boundary } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/states";
import { usePhone } from "../ui/usePhone";
import { tabsOf } from "./tabs";
import { Escalations } from "./with-escalations";

const Timeline = lazy(() => import("../features/timeline/Timeline"));

/** The middle pane of the workspace: a session's heading, tabs and timeline. */
export function SessionPane({ session, tab, heading }: { session: Session; tab?: string; heading: ReactNode }) {
  const onPhone = usePhone();
  const tabs = tabsOf(session, onPhone);
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  useMarkSeen(session);

  // Cancel a pending focus request when the pane shows a past moment, or a tab that has no input. Otherwise the
  // terminal would take the focus much later.
  const past = useIsPast();
  const isFocusStale = useIntents(
    ({ focusSessionId }) => focusSessionId === session.id && (past || !current?.takesFocus),
  );
  useEffect(() => {
    if (isFocusStale) useIntents.setState({ focusSessionId: undefined });
  }, [isFocusStale]);

  return (
    <Tabs.Root asChild value={current?.id} onValueChange={(id) => showTab(session.id, id)}>
      <main className="column" tabIndex={-1}>
        {heading}
        <Tabs.List className="tabs" aria-label="Views of the session">
          {tabs.map(({ id, label, count, takesFocus }) => (
            <Tabs.Trigger key={id} value={id} onClick={() => takesFocus && requestFocus(session.id, { focusTab: id })}>
              {label}
              {count?.(session) ? <span className="tag">{count(session)}</span> : null}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        <SessionNotice session={session} />
        {onPhone && (past ? current?.id !== "details" : !current?.showsEscalations) && session.waiting.length > 0 && (
          <Escalations session={session} />
        )}
        {tabs.map(({ id, Pane }) => (
          <Tabs.Content key={id} value={id} className="tab-pane column">
            <Boundary key={session.id}>
              <Pane session={session} />
            </Boundary>
          </Tabs.Content>
        ))}
        <div className="timeline-slot">
          <Boundary key={session.id}>
            <Timeline session={session} />
          </Boundary>
        </div>
      </main>
    </Tabs.Root>
  );
}

export function NoSuchSession() {
  return (
    <main className="column">
      <EmptyState icon={SearchX} title="There is no such session">
        <p>It may have been removed.</p>
        <Button onClick={() => navigateTo(modeLink("workspace"))}>Show the sessions</Button>
      </EmptyState>
    </main>
  );
}
