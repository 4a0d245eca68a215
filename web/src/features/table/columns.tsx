import type { ReactNode } from "react";
import { isShell } from "../../state/derived/session";
import { isGuess, type SessionSummary } from "../../state/derived/summary";
import { describeUsage, formatCost, formatTokens } from "../../state/derived/usage";
import { enterSession } from "../../state/page/intents";
import { useAgentName } from "../../state/queries/useAgentName";
import { sessionLink } from "../../state/routing/links";
import { Age } from "../../ui/Age";
import { ConflictMark } from "../../ui/ConflictMark";
import { plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { GuessMark, StatusMark } from "../../ui/StatusMark";

export interface Column {
  name: string;
  /** The CSS flex value that sets the column's width. A phone shows only the essential columns. */
  flex: string;
  essential?: boolean;
  compare(a: SessionSummary, b: SessionSummary): number;
  cell(summary: SessionSummary): ReactNode;
}

const collator = new Intl.Collator(undefined, { numeric: true });
const byText = (of: (summary: SessionSummary) => string) => (a: SessionSummary, b: SessionSummary) =>
  collator.compare(of(a), of(b));
const byNumberDescending = (of: (summary: SessionSummary) => number) => (a: SessionSummary, b: SessionSummary) =>
  of(b) - of(a);
const branchOrRepo = ({ session }: SessionSummary) =>
  session.worktree?.branch ?? session.repo.split("/").findLast(Boolean) ?? "/";

export const columns: Column[] = [
  {
    name: "Title",
    flex: "4 1 0",
    essential: true,
    compare: byText(({ session }) => session.title),
    cell: ({ session }) => (
      <Link className="table-title clip" href={sessionLink(session.id)} onNavigate={() => enterSession(session.id)}>
        {session.bead && session.bead !== session.title && (
          <code className="table-bead accent wide-only">{session.bead} </code>
        )}
        {session.title}
      </Link>
    ),
  },
  {
    name: "Agent",
    flex: "0 1 70px",
    compare: byText(({ session }) => session.agent),
    cell: ({ session }) => <AgentName session={session} />,
  },
  {
    name: "Status",
    flex: "3 1 0",
    essential: true,
    compare: byText(({ label }) => label),
    cell: ({ session, mark, label }) => (
      <>
        <StatusMark mark={mark} />
        <span className={mark === "asking" ? "clip needs" : "clip"}>
          {label}
          {isGuess(session, label) && <GuessMark />}
        </span>
      </>
    ),
  },
  {
    name: "Escalations",
    flex: "0 0 100px",
    compare: byNumberDescending(({ session }) => session.waiting.length),
    cell: ({ session: { waiting } }) =>
      waiting.length > 0 ? <span className="needs">{waiting.length} open</span> : <span className="dim">–</span>,
  },
  {
    name: "Worktree",
    flex: "2.5 1 0",
    compare: byText(branchOrRepo),
    cell: (summary) => (
      <code className="clip dim" title={summary.session.worktree?.path ?? summary.session.repo}>
        {branchOrRepo(summary)}
      </code>
    ),
  },
  {
    name: "Changes",
    flex: "0 1 130px",
    compare: byNumberDescending(({ session: { changes } }) => changes.additions + changes.deletions),
    cell: ({ session: { changes, conflicts } }) => (
      <>
        <span className="clip dim">{changes.files > 0 ? plural(changes.files, "file") : "–"}</span>
        <LinesChanged {...changes} />
        {conflicts.length > 0 && <ConflictMark />}
      </>
    ),
  },
  {
    name: "Cost",
    flex: "0 1 140px",
    compare: byNumberDescending(({ session }) => session.usage.cost_usd ?? -1),
    cell: ({ session, session: { usage } }) =>
      isShell(session) ? (
        <span className="dim">–</span>
      ) : (
        <span className="clip dim" title={describeUsage(usage)}>
          {formatCost(usage)}
          {usage.output_tokens > 0 && ` · ${formatTokens(usage)}`}
        </span>
      ),
  },
  {
    name: "Started",
    flex: "0 0 70px",
    compare: byNumberDescending(({ session }) => Date.parse(session.created_at)),
    cell: ({ session }) => <Age since={session.created_at} />,
  },
];

function AgentName({ session }: Pick<SessionSummary, "session">) {
  return <span className="clip dim">{useAgentName(session)}</span>;
}
