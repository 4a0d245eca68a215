import { useState } from "react";
import { problemOf } from "../../api/problem";
import type { FileStatus, Session, WorkStatus } from "../../api/types";
import { hasCapability, wasLaunched } from "../../state/derived/session";
import { revealFile } from "../../state/page/intents";
import { FileName } from "../../ui/FileName";
import { plural } from "../../ui/format";
import { Card } from "./Card";

const letters: Record<string, { word: string; tone: string }> = {
  "?": { word: "untracked", tone: "good" },
  A: { word: "added", tone: "good" },
  D: { word: "deleted", tone: "bad" },
  U: { word: "in conflict", tone: "bad" },
  R: { word: "renamed", tone: "accent" },
};

interface Props {
  session: Session;
  status?: WorkStatus;
  error: Error | null;
}

export function GitStatusCard({ session, status, error }: Props) {
  const [shown, setShown] = useState(12);
  const files = status?.git ?? [];
  const total = files.length + (status?.git_omitted ?? 0);
  const problem = error && problemOf(error);

  // If the core is unreachable, keep showing the last status. The header already reports the lost connection.
  if (problem && problem.code !== "no_answer") {
    return (
      <Card title="Git status">
        <p className="bad">{problem.detail}</p>
        {problem.hint && <p className="dim">{problem.hint}</p>}
      </Card>
    );
  }
  return (
    <Card title="Git status" count={total} empty={emptyText(session, status)}>
      {total > 0 && (
        <ul>
          {files.slice(0, shown).map((file) => (
            <li key={file.index + file.path}>
              <button type="button" className="card-file row" onClick={() => revealFile(session.id, file.path)}>
                <Letter file={file} />
                <FileName path={file.path} />
              </button>
            </li>
          ))}
          {files.length > shown && (
            <li>
              <button type="button" className="card-file accent" onClick={() => setShown(shown + 200)}>
                Show more
              </button>
            </li>
          )}
          {files.length <= shown && total > files.length && (
            <li className="dim">and {plural(total - files.length, "more file")}</li>
          )}
        </ul>
      )}
    </Card>
  );
}

function emptyText(session: Session, status?: WorkStatus): string {
  if (!wasLaunched(session)) return "Nothing yet";
  if (!hasCapability(session, "diff")) return "Not a git repository";
  return status ? "Nothing uncommitted" : "Reading…";
}

function Letter({ file: { index, worktree } }: { file: FileStatus }) {
  const letter = worktree === "U" ? "U" : index.trim() || worktree;
  const { word, tone } = letters[letter] ?? { word: "modified", tone: "accent" };
  const staged = index !== " " && index !== "?" && letter !== "U";
  const title = staged ? `${word}, ${worktree === " " ? "staged" : "partly staged"}` : word;
  return (
    <code className={tone} title={title} role="img" aria-label={title}>
      {letter}
    </code>
  );
}
