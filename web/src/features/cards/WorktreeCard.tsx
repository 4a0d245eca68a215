import { Check, Copy, GitBranch, Info } from "lucide-react";
import { useState } from "react";
import type { Session, WorkStatus } from "../../api/types";
import { isLive, wasLaunched } from "../../state/derived/session";
import { reportFailure } from "../../state/page/alerts";
import { IconButton } from "../../ui/Button";
import { copyText } from "../../ui/clipboard";
import { Card } from "./Card";
import { ForkedFrom } from "./ForkedFrom";
import { MergeStatus } from "./MergeStatus";

export function WorktreeCard({ session, status }: { session: Session; status?: WorkStatus }) {
  const now = status?.worktree;
  const path = now?.path ?? session.worktree?.path;
  const branch = now ? now.branch : session.worktree?.branch;
  return (
    <Card title="Worktree" empty={isLive(session) ? "Not made yet" : "None was made"}>
      {path && (
        <>
          {(branch || session.worktree) && (
            <p className="row">
              <GitBranch size={13} className="dim" />
              <code className="clip" title={branch}>
                {branch || "no branch checked out"}
              </code>
            </p>
          )}
          <Path path={path} />
          {now?.base && (
            <p className="dim">
              {describeAheadBehind(now)} <code>{now.base}</code>
            </p>
          )}
          {!session.worktree && wasLaunched(session) && (
            <p className="dim">It runs in this folder, with no worktree.</p>
          )}
          {session.fork && <ForkedFrom fork={session.fork} />}
          <MergeStatus session={session} />
          {session.notices.map((notice) => (
            <p key={notice} className="card-notice">
              <Info size={13} className="accent" />
              {notice}
            </p>
          ))}
        </>
      )}
    </Card>
  );
}

function describeAheadBehind({ ahead, behind }: WorkStatus["worktree"]): string {
  if (behind > 0) return ahead > 0 ? `${ahead} ahead, ${behind} behind` : `${behind} behind`;
  return ahead > 0 ? `${ahead} ahead of` : "Level with";
}

function Path({ path }: { path: string }) {
  const [copied, setCopied] = useState(false);
  const parts = path.split("/");
  const copy = () =>
    copyText(path).then(
      () => setCopied(true),
      (error) => reportFailure("Could not copy the path", error),
    );
  return (
    <p className="row">
      <code className="grow clip dim" title={path}>
        {parts.length > 4 ? `…/${parts.slice(-3).join("/")}` : path}
      </code>
      {isSecureContext && (
        <IconButton
          small
          icon={copied ? Check : Copy}
          label="Copy the path"
          onBlur={() => setCopied(false)}
          onClick={copy}
        />
      )}
    </p>
  );
}
