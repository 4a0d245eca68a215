import "./diff-summary.css";
import { FileName } from "./FileName";
import { plural } from "./format";
import { LinesChanged } from "./LinesChanged";

const filesShown = 5;

interface Props {
  label: string;
  /** The diff to summarize. It is undefined while it is loading. */
  diff?: { changes: { files: number; additions: number; deletions: number }; files: { path: string }[] };
  /** `suffix` is the text after the count of files. `emptyText` is shown instead if no file changed. */
  suffix: string;
  emptyText: string;
}

/** Lists the files that a dialog's action would change. */
export function DiffSummary({ label, diff, suffix, emptyText }: Props) {
  if (!diff?.changes.files) return <p className="diff-summary dim">{diff ? emptyText : "Reading its work…"}</p>;
  const shown = diff.files.slice(0, filesShown);
  const others = diff.changes.files - shown.length;
  return (
    <ul className="diff-summary" aria-label={label}>
      <li className="row">
        <span className="grow">{`${plural(diff.changes.files, "file")}, ${suffix}`}</span>
        <LinesChanged {...diff.changes} />
      </li>
      {shown.map((file) => (
        <li key={file.path} className="row">
          <FileName path={file.path} />
        </li>
      ))}
      {others > 0 && <li className="dim">and {plural(others, "more file")}</li>}
    </ul>
  );
}
