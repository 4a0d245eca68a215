import "./bead-picker.css";
import { Command as Cmdk } from "cmdk";
import { problemOf } from "../../api/problem";
import { whyNotReady } from "../../state/derived/beads";
import { plural } from "../../ui/format";
import { Failure, Loading } from "../../ui/states";
import type { BeadPickerState } from "./useBeadPicker";

const beadsShown = 50;

export function BeadPicker({ beads, error, search, searchFor, found, chosen, pick }: BeadPickerState) {
  if (error) return <Failure title="Could not read the beads" problem={problemOf(error)} />;
  return (
    <Cmdk
      className="bead-picker"
      label="Search the beads"
      shouldFilter={false}
      vimBindings={false}
      disablePointerSelection
      value={chosen?.id ?? ""}
      onValueChange={pick}
    >
      <Cmdk.Input
        autoFocus
        className="input"
        placeholder="Search by id, title or label"
        value={search}
        onValueChange={searchFor}
      />
      <div className="bead-choices column">
        {!beads && <Loading>Reading the beads…</Loading>}
        {beads && found.length === 0 && (
          <p className="blank">{beads.length > 0 ? "No bead matches" : "This repo has no open beads"}</p>
        )}
        <Cmdk.List label="Beads" hidden={found.length === 0}>
          {found.slice(0, beadsShown).map((bead) => (
            <Cmdk.Item key={bead.id} value={bead.id} disabled={!bead.ready} className="menu-item">
              <code className={bead.ready ? "clip accent" : "clip"}>{bead.id}</code>
              <span className="grow clip" title={bead.title}>
                {bead.title}
              </span>
              {!bead.ready && <span className="bead-why clip">{whyNotReady(bead)}</span>}
              <span className="tag">P{bead.priority}</span>
            </Cmdk.Item>
          ))}
        </Cmdk.List>
      </div>
      {found.length > beadsShown && (
        <p className="dim">
          The first {beadsShown} of {plural(found.length, "bead")}. Search for the others.
        </p>
      )}
    </Cmdk>
  );
}
