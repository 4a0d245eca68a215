import { ChevronDown, ChevronRight } from "lucide-react";
import { useMemo } from "react";
import { DiffLine } from "../../ui/DiffLine";
import { ExactText } from "../../ui/ExactText";
import { FileName } from "../../ui/FileName";
import { plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { parsePatch } from "../../ui/patch";
import { StatusMark } from "../../ui/StatusMark";
import type { ToolRow } from "./rows";

/** How many lines a folded card shows. */
const foldedLines = { output: 6, patch: 12 };

const outcomes = {
  completed: { label: "Done", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
  denied: { label: "Denied", tone: "bad" },
  cancelled: { label: "Cancelled", tone: "dim" },
};

interface Props {
  row: ToolRow;
  /** The tool's output so far, while it is running. */
  printed: string;
  unfolded: boolean;
  onToggle(): void;
}

/** Shows one tool call, with its approval, output and edits. */
export function ToolCard({ row: { call, result, approval, asking }, printed, unfolded, onToggle }: Props) {
  const output = (result?.output ?? printed).trimEnd();
  // A folded card hides the output of a successful read or edit, which is not useful, and of a denied command, which
  // repeats the denial's note.
  const showsOutput =
    !result || result.outcome === "failed" || (call.kind === "command" && result.outcome !== "denied");
  const outcome = result && outcomes[result.outcome];
  return (
    <article className="tool" aria-label={`${call.name} ${call.title}`}>
      <button type="button" className="tool-heading row" aria-expanded={unfolded} onClick={onToggle}>
        {unfolded ? <ChevronDown size={14} className="dim" /> : <ChevronRight size={14} className="dim" />}
        <span className="tool-name clip dim">{call.name}</span>
        <code className="grow clip">{call.title !== call.name && <ExactText text={call.title} />}</code>
        {approval && approval !== outcome?.label && (
          <span className="tool-approval clip dim" title={approval}>
            {approval}
          </span>
        )}
        {!outcome && !asking && <StatusMark mark="waiting" />}
        <span className={outcome?.tone ?? (asking ? "needs" : "dim")}>
          {outcome?.label ?? (asking ? "Asks" : "Running")}
        </span>
      </button>
      {unfolded && call.input && (
        <pre className="tool-text dim">
          <ExactText text={call.input} />
        </pre>
      )}
      {output && (unfolded || showsOutput) && <pre className="tool-text">{unfolded ? output : tailOf(output)}</pre>}
      {result?.edits?.map(({ path, patch }) => (
        <Edit key={path + patch} path={path} patch={patch} unfolded={unfolded} onToggle={onToggle} />
      ))}
    </article>
  );
}

function tailOf(output: string): string {
  const tail = output.slice(-1000).split("\n").slice(-foldedLines.output).join("\n");
  return tail.length < output.length ? `…\n${tail}` : output;
}

function Edit({
  path,
  patch,
  unfolded,
  onToggle,
}: { path: string; patch: string } & Pick<Props, "unfolded" | "onToggle">) {
  const lines = useMemo(() => parsePatch(patch), [patch]);
  const shown = unfolded ? lines : lines.slice(0, foldedLines.patch);
  const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <div className="tool-edit mono">
      <p className="tool-file row">
        <FileName path={path} />
        <LinesChanged additions={count("added")} deletions={count("deleted")} />
      </p>
      {shown.map((line) => (
        <DiffLine key={line.id} line={line} path={path} />
      ))}
      {shown.length < lines.length && (
        <button type="button" className="tool-file accent" onClick={onToggle}>
          Show {plural(lines.length - shown.length, "more line")}
        </button>
      )}
    </div>
  );
}
