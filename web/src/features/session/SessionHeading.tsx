import "./session.css";
import type { ReactNode } from "react";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { isShell, nonDefaultRuntime } from "../../state/derived/session";
import { isGuess } from "../../state/derived/summary";
import { describeUsage, formatCost, formatDollars, formatTokens } from "../../state/derived/usage";
import { openLanding } from "../../state/page/intents";
import { useAgentName } from "../../state/queries/useAgentName";
import { raceLink, terminalLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import {
  actionsFor,
  canLand,
  checkpointActions,
  interrupt,
  landingActions,
  resume,
  settingsActions,
} from "../../state/sessions/actions";
import { useSummary } from "../../state/sessions/store";
import { Button } from "../../ui/Button";
import { Link } from "../../ui/Link";
import { Menu } from "../../ui/Menu";
import { GuessMark, StatusMark } from "../../ui/StatusMark";
import { useWorkerName } from "./useWorkerName";

interface Props {
  session: Session;
  /** Controls to show before and after the heading's own content. */
  before?: ReactNode;
  after?: ReactNode;
}

export function SessionHeading({ session, before, after }: Props) {
  const { mark, label } = useSummary(session);
  const main = [interrupt, resume].find((action) => action.appliesTo(session));
  const agent = useAgentName(session);
  const worker = useWorkerName(session);
  const openStandalone = {
    label: "Open the terminal in a new tab",
    run: () => open(terminalLink(session.id), "_blank", "noopener"),
  };
  return (
    <div className="session-heading row">
      {before}
      <h2 className="clip" title={session.title}>
        {session.title}
      </h2>
      <span className="tag wide-only">{agent}</span>
      {nonDefaultRuntime(session) && (
        <span className="tag wide-only" title={session.image}>
          {session.runtime}
        </span>
      )}
      {worker && (
        <span className="tag wide-only" title="Its worker">
          on {worker}
        </span>
      )}
      {session.race && (
        <Link
          className="tag accent"
          href={raceLink(session.race)}
          title="Compare it with the other entrants"
          onNavigate={navigateTo}
        >
          race
        </Link>
      )}
      {session.approvals === "auto" && (
        <span className="tag wide-only" title="Everything that it asks for is approved">
          auto
        </span>
      )}
      <span className={mark === "asking" ? "session-status row needs" : "session-status row dim"} title={label}>
        <StatusMark mark={mark} />
        <span className="clip">
          {label}
          {isGuess(session, label) && <GuessMark />}
        </span>
      </span>
      {!isShell(session) && <UsageSummary session={session} />}
      {main && (
        <Button className="wide-only" onClick={() => main.run([session])}>
          {main.label}
        </Button>
      )}
      {session.worktree && canWrite() && (
        <Button className="wide-only" disabled={!canLand(session)} onClick={() => openLanding(session.id)}>
          Land
        </Button>
      )}
      <Menu
        label="Session actions"
        items={[
          openStandalone,
          ...landingActions(session),
          ...checkpointActions(session),
          ...settingsActions(session),
          ...actionsFor([session]),
        ]}
      />
      {after}
    </div>
  );
}

function UsageSummary({ session: { usage, budget_usd } }: { session: Session }) {
  return (
    <span
      className={usage.cost_usd === null ? "session-spent dim wide-only" : "session-spent dim"}
      title={describeUsage(usage)}
    >
      {usage.output_tokens > 0 && <span className="session-tokens">{formatTokens(usage)} · </span>}
      {usage.cost_usd === null ? "cost unknown" : formatCost(usage)}
      {budget_usd ? <span className="wide-only"> of {formatDollars(budget_usd)}</span> : null}
    </span>
  );
}
