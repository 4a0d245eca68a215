import { ArrowRight } from "lucide-react";
import { useMemo, useState } from "react";
import { type Checkpoint, describeCheckpoint } from "../../state/derived/checkpoints";
import { withParams } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { printable } from "../../ui/format";
import { isAllWork, type Range, sameRange, turnRanges } from "./range";
import type { useRange } from "./useRange";

const choose = ({ from, to }: Range) => navigateTo(withParams({ from, to }));

/** Chooses what the diff covers: all work, one turn, or the changes between two checkpoints. */
export function RangeBar({
  urlRange,
  range,
  checkpoints,
  past,
  turns,
}: ReturnType<typeof useRange> & { turns: number }) {
  const [custom, setCustom] = useState(false);
  const byTurn = useMemo(() => turnRanges(checkpoints, turns), [checkpoints, turns]);
  const turn = byTurn.find(({ range }) => range && sameRange(range, urlRange))?.name;
  const chosen = custom ? "between" : isAllWork(urlRange) ? "all" : (turn ?? "between");
  const end = checkpoints.find(({ id }) => typeof range === "object" && id === range.to);

  const pick = (name: string) => {
    setCustom(name === "between");
    if (name !== "between") choose(byTurn.find((turn) => turn.name === name)?.range ?? {});
  };
  return (
    <div className="toolbar range-bar">
      <select className="input" aria-label="Show" value={chosen} onChange={({ target }) => pick(target.value)}>
        <option value="all">{past ? "All work until then" : "All work"}</option>
        {byTurn.map(({ name, range }) => (
          <option key={name} value={name} disabled={!range}>
            {range ? name : `${name} (no saved changes)`}
          </option>
        ))}
        <option value="between">Between checkpoints</option>
      </select>
      {chosen === "between" && (
        <>
          <CheckpointSelect
            label="From"
            emptyLabel="The base"
            checkpoints={checkpoints}
            id={urlRange.from}
            onPick={(from) => choose({ ...urlRange, from })}
          />
          <ArrowRight size={14} className="dim wide-only" />
          <CheckpointSelect
            label="To"
            emptyLabel={past ? "The files then" : "The files now"}
            checkpoints={checkpoints}
            id={urlRange.to}
            onPick={(to) => choose({ ...urlRange, to })}
          />
        </>
      )}
      {end && <Caveats checkpoint={end} showsNumber={chosen === "all"} ofTurn={chosen === turn} />}
    </div>
  );
}

interface CheckpointSelectProps {
  label: string;
  /** The label of the option that selects no checkpoint. */
  emptyLabel: string;
  checkpoints: Checkpoint[];
  id?: string;
  onPick(id?: string): void;
}

function CheckpointSelect({ label, emptyLabel, checkpoints, id = "", onPick }: CheckpointSelectProps) {
  return (
    <select
      className="input"
      aria-label={label}
      value={id}
      onChange={({ target }) => onPick(target.value || undefined)}
    >
      <option value="">{emptyLabel}</option>
      {checkpoints.map((checkpoint) => (
        <option key={checkpoint.id} value={checkpoint.id}>
          {describeCheckpoint(checkpoint)}
        </option>
      ))}
    </select>
  );
}

function Caveats({
  checkpoint,
  showsNumber,
  ofTurn,
}: {
  checkpoint: Checkpoint;
  showsNumber: boolean;
  ofTurn: boolean;
}) {
  const text = [
    showsNumber && `As of checkpoint ${checkpoint.number}.`,
    ofTurn && checkpoint.overlaps && "It may hold some of the next turn's work.",
    checkpoint.left_out && `Left out: ${printable(checkpoint.left_out.join(", "))}`,
  ]
    .filter(Boolean)
    .join(" ");
  if (!text) return null;
  return (
    <span className="range-caveats clip dim" title={text}>
      {text}
    </span>
  );
}
