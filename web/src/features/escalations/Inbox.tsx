import { Bell, CheckCheck } from "lucide-react";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { enterSession } from "../../state/page/intents";
import { toggleNotifications, useNotifying } from "../../state/page/notifications";
import { sessionLink } from "../../state/routing/links";
import { useEscalations } from "../../state/sessions/escalations";
import { useSessions, useSummaries } from "../../state/sessions/store";
import { Button } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { StatusMark } from "../../ui/StatusMark";
import { EmptyState } from "../../ui/states";
import { EscalationItem } from "./EscalationItem";
import { Rules } from "./Rules";
import { useInboxFocus } from "./useInboxFocus";

/**
 * The page that lists what waits for the user in all sessions: open escalations (approvals, questions and alerts), and
 * finished work that the user has not seen. It also lists the approval rules.
 */
export default function Inbox() {
  const open = useEscalations();
  const sessions = useSessions(({ byId }) => byId);
  const notifying = useNotifying();
  const focus = useInboxFocus();
  return (
    <main className="scroller" tabIndex={-1} {...focus}>
      <div className="inbox">
        <div className="row">
          <h2 className="inbox-title">Inbox</h2>
          <span className="grow" />
          <span className="row dim wide-only">
            <Keys binding="j k" /> move
            {canWrite() && (
              <>
                <Keys binding="a" /> approve <Keys binding="d" /> deny
              </>
            )}
          </span>
          {!notifying && (
            <Button onClick={toggleNotifications}>
              <Bell size={14} />
              Notify me
            </Button>
          )}
        </div>
        {open.length === 0 && (
          <EmptyState icon={CheckCheck} title="Nothing waits for an answer">
            <p>Approvals, questions and alerts from every session come here, oldest first.</p>
          </EmptyState>
        )}
        {open.map((escalation, index) => {
          const session = sessions.get(escalation.session_id);
          // After `layoutKey` changes, the item briefly ignores answers, because they were probably meant for another
          // item. An item moves when one above it closes, and inherits the focus when the last one closes.
          const layoutKey = `${index} ${index === open.length - 1}`;
          return (
            session && (
              <EscalationItem key={escalation.id} escalation={escalation} session={session} layoutKey={layoutKey}>
                <SessionLink session={session} mark="asking" />
              </EscalationItem>
            )
          );
        })}
        <UnseenSessions />
        <Rules />
      </div>
    </main>
  );
}

function SessionLink({ session, mark }: { session: Session; mark: "asking" | "unseen" }) {
  return (
    <Link className="inbox-session row" href={sessionLink(session.id)} onNavigate={() => enterSession(session.id)}>
      <StatusMark mark={mark} />
      <span className="clip">{session.title}</span>
      <span className="tag">{session.agent}</span>
      <span className="grow" />
      <LinesChanged {...session.changes} />
    </Link>
  );
}

function UnseenSessions() {
  const unseen = useSummaries().filter(({ mark }) => mark === "unseen");
  return (
    unseen.length > 0 && (
      <section className="inbox-section" aria-label="Finished">
        <h3 className="caption">Finished, and not seen yet · {unseen.length}</h3>
        {unseen.map(({ session }) => (
          <SessionLink key={session.id} session={session} mark="unseen" />
        ))}
      </section>
    )
  );
}
