// The part of the Worktree card that shows predicted merge conflicts, and the result of the last landing (merging the
// session's work into its base branch).
import { ExternalLink, GitMerge } from "lucide-react";
import type { Session } from "../../api/types";
import { landingLabel } from "../../state/derived/landing";
import { revealFile } from "../../state/page/intents";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { useSession } from "../../state/sessions/store";
import { plural, printable } from "../../ui/format";
import { Link } from "../../ui/Link";
import { pullRequestLink } from "./pull-request";

const pathsShown = 5;

export function MergeStatus({ session }: { session: Session }) {
  return (
    <>
      {session.conflicts.map((conflict) => (
        <Forecast key={conflict.session_id ?? ""} session={session} conflict={conflict} />
      ))}
      <LastLanding session={session} />
    </>
  );
}

function Forecast({ session, conflict }: { session: Session; conflict: Session["conflicts"][number] }) {
  const { session_id: otherId, paths } = conflict;
  const title = useSession(otherId)?.title;
  return (
    <p className="card-notice">
      <GitMerge size={13} className="conflict-mark" />
      <span>
        Will conflict with{" "}
        {otherId ? (
          <Link className="card-link" href={sessionLink(otherId)} onNavigate={navigateTo}>
            {title ? `“${title}”` : "another session"}
          </Link>
        ) : (
          <code>{session.worktree?.base || "the base"}</code>
        )}{" "}
        in{" "}
        {paths.slice(0, pathsShown).map((path, index) => (
          <span key={path}>
            {index > 0 && ", "}
            <button type="button" className="card-link mono" onClick={() => revealFile(session.id, path)}>
              {printable(path)}
            </button>
          </span>
        ))}
        {paths.length > pathsShown && ` and ${plural(paths.length - pathsShown, "more file")}`}
      </span>
    </p>
  );
}

function LastLanding({ session }: { session: Session }) {
  const { landing } = session;
  if (!landing) return null;
  const link = pullRequestLink(session);
  if (link) {
    return (
      <a className="row accent" href={link} title={link} target="_blank" rel="noreferrer">
        Open the pull request
        <ExternalLink size={13} />
      </a>
    );
  }
  switch (landing.state) {
    case "landed":
      return (
        <p className="dim">
          Landed on <code>{landing.into}</code> as <code>{landing.commit?.slice(0, 7)}</code>
        </p>
      );
    case "proposed":
      return <p className="dim">Pull request opened: {landing.url}</p>;
    case "failed":
      return (
        <p className="dim">
          Its last try did not land on <code>{landing.into}</code>
        </p>
      );
    default:
      return <p className="dim">{landingLabel(session)}…</p>;
  }
}
