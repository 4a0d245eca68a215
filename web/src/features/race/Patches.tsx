import { memo } from "react";
import type { Diff } from "../../api/types";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { DiffLine } from "../../ui/DiffLine";
import { FileName } from "../../ui/FileName";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { parsePatch } from "../../ui/patch";

/** Several diffs are shown at once, so each is cut at this many lines, including file headings. */
const linesShown = 600;

function truncateDiff({ files, files_omitted }: Diff) {
  let remaining = linesShown;
  let whole = files_omitted === 0;
  const shown = files.flatMap((file) => {
    const fits = remaining > 0;
    const all = fits ? parsePatch(file.patch) : [];
    remaining--; // for the file's heading
    const lines = all.slice(0, Math.max(remaining, 0));
    remaining -= lines.length;
    whole &&= fits && lines.length === all.length && !file.omitted && !file.truncated;
    return fits ? [{ file, lines }] : [];
  });
  return { shown, whole };
}

export const Patches = memo(({ diff, sessionId }: { diff: Diff; sessionId: string }) => {
  const { shown, whole } = truncateDiff(diff);
  return (
    <>
      {shown.map(({ file, lines }) => (
        <div key={file.path} className="mono">
          <p className="entrant-file row">
            <FileName path={file.path} />
            {(file.binary || file.change !== "modified") && (
              <span className="tag">{file.binary ? "binary" : file.change}</span>
            )}
            <span className="grow" />
            <LinesChanged additions={file.additions} deletions={file.deletions} />
          </p>
          {lines.map((line) => (
            <DiffLine key={line.id} line={line} path={file.path} side={line.kind === "deleted" ? "old" : "new"} />
          ))}
        </div>
      ))}
      {!whole && (
        <p>
          <Link className="accent" href={sessionLink(sessionId, "diff")} onNavigate={navigateTo}>
            There is more: open the whole diff
          </Link>
        </p>
      )}
    </>
  );
});
