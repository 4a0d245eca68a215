import "./session.css";
import type { ReactNode } from "react";
import type { Session } from "../../api/types";
import { actionsFor, interrupt, resume } from "../../state/actions";
import { usePreferences } from "../../state/preferences";
import { terminalLink } from "../../state/route";
import { standingOf } from "../../state/standing";
import { Button } from "../../ui/Button";
import { Menu } from "../../ui/Menu";
import { StatusMark } from "../../ui/StatusMark";

interface Props {
  session: Session;
  /** Controls of the page around it, for each end of the line. */
  before?: ReactNode;
  after?: ReactNode;
}

export function SessionHeading({ session, before, after }: Props) {
  const { mark, words } = standingOf(
    session,
    usePreferences(({ seen }) => seen),
  );
  const main = [interrupt, resume].find((action) => action.appliesTo(session));
  const alone = {
    label: "Open the terminal in a new tab",
    run: () => open(terminalLink(session.id), "_blank", "noopener"),
  };
  return (
    <div className="session-heading row">
      {before}
      <h2 className="clip" title={session.title}>
        {session.title}
      </h2>
      <span className="tag wide-only">{session.agent}</span>
      <span className="tag wide-only">{session.runtime}</span>
      <span
        className={mark === "asking" ? "session-status row needs" : "session-status row dim"}
        title={session.status_guessed ? "Guessed from its output" : undefined}
      >
        <StatusMark mark={mark} />
        {words}
      </span>
      {main && (
        <Button className="wide-only" onClick={() => main.run([session])}>
          {main.label}
        </Button>
      )}
      <Menu label="Session actions" items={[alone, ...actionsFor([session])]} />
      {after}
    </div>
  );
}
