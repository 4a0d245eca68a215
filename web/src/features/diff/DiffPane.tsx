import "./diff.css";
import { ChevronsDownUp, ChevronsUpDown, FileDiff as FileDiffIcon } from "lucide-react";
import { useEffect, useMemo } from "react";
import { problemOf } from "../../api/problem";
import type { Diff, Session } from "../../api/types";
import { useIntents } from "../../state/intents";
import { Button, IconButton } from "../../ui/Button";
import { DiffLine } from "../../ui/DiffLine";
import { LinesChanged, plural } from "../../ui/figures";
import { Blank, Failure, Loading } from "../../ui/states";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { FileHeading } from "./FileHeading";
import { heightOf, rowsOf } from "./rows";
import { useDiff } from "./useDiff";

export default function DiffPane({ session }: { session: Session }) {
  const view = useDiff(session.id);
  const { diff, error } = view;
  // A file that never turned up is not jumped to on a later visit.
  useEffect(() => () => useIntents.setState({ reveal: undefined }), []);
  return (
    <div className="column">
      {error && <Failure title="Could not read the diff" problem={problemOf(error)} />}
      {!diff && !error && <Loading />}
      {diff?.files.length === 0 && (
        <Blank icon={FileDiffIcon} title="No changes yet">
          <p>Everything that this session changes shows here, committed or not.</p>
        </Blank>
      )}
      {diff && diff.files.length > 0 && <Files {...view} diff={diff} sessionId={session.id} />}
    </div>
  );
}

type FilesProps = ReturnType<typeof useDiff> & { diff: Diff; sessionId: string };

function Files({ sessionId, diff, files, asked, ask, folded, fold }: FilesProps) {
  const rows = useMemo(() => rowsOf(files, folded), [files, folded]);
  const widest = useMemo(
    () => rows.reduce((most, row) => (row.kind === "line" ? Math.max(most, row.line.text.length) : most), 0),
    [rows],
  );
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(rows, heightOf, `diff ${sessionId}`);
  const toggle = (path: string) => fold(folded.has(path) ? [...folded].filter((p) => p !== path) : [...folded, path]);

  const wanted = useIntents(({ reveal }) => (reveal?.sessionId === sessionId ? reveal.path : undefined));
  useEffect(() => {
    if (wanted === undefined) return;
    if (folded.has(wanted)) return fold([...folded].filter((path) => path !== wanted));
    const index = rows.findIndex(({ key }) => key === wanted);
    if (rows[index]?.file.omitted ?? diff.files_omitted > 0) {
      if (!asked.includes(wanted)) ask(wanted);
    }
    if (index < 0) return;
    virtualizer.scrollToIndex(index, { align: "start" });
    useIntents.setState({ reveal: undefined });
  }, [wanted, rows, diff, asked, ask, folded, fold, virtualizer]);

  const top = rows[virtualizer.range?.startIndex ?? 0];
  const allFolded = folded.size >= files.length;
  return (
    <>
      <div className="toolbar">
        <span>{plural(diff.changes.files, "file")}</span>
        <LinesChanged {...diff.changes} />
        <span className="grow clip dim">
          {diff.files_omitted > 0 ? (
            `${plural(diff.files_omitted, "file")} left out of this list`
          ) : (
            <>
              since <code>{diff.base.slice(0, 7)}</code>
            </>
          )}
        </span>
        <IconButton
          icon={allFolded ? ChevronsUpDown : ChevronsDownUp}
          label={allFolded ? "Unfold all files" : "Fold all files"}
          onClick={() => fold(allFolded ? [] : files.map(({ path }) => path))}
        />
      </div>
      <div className="diff column">
        {top && top.kind !== "file" && (
          <div className="diff-pinned">
            <FileHeading file={top.file} folded={false} onToggle={toggle} />
          </div>
        )}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: keys must scroll it, and its rows come and go */}
        <section ref={scroller} className="scroller" aria-label="Changes" tabIndex={0}>
          <div className="mono" style={{ ...canvas, minWidth: `${widest + 20}ch` }}>
            {visible.map(({ row, style }) => (
              <div key={row.key} style={style}>
                {row.kind === "file" && <FileHeading file={row.file} folded={row.folded} onToggle={toggle} />}
                {row.kind === "line" && <DiffLine line={row.line} path={row.file.path} />}
                {row.kind === "note" && <p className="diff-note row dim">{row.text}</p>}
                {row.kind === "omitted" && (
                  <p className="diff-note row dim">
                    Left out for its size
                    <Button small disabled={asked.includes(row.file.path)} onClick={() => ask(row.file.path)}>
                      Load this file
                    </Button>
                  </p>
                )}
              </div>
            ))}
          </div>
        </section>
      </div>
    </>
  );
}
