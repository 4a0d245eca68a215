import { memo, useMemo } from "react";
import type { Bead, Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { whyNotReady } from "../../state/derived/beads";
import { enterSession, openOverlay } from "../../state/page/intents";
import { sessionLink } from "../../state/routing/links";
import { useSession, useSummary } from "../../state/sessions/store";
import { ConflictMark } from "../../ui/ConflictMark";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { StatusMark } from "../../ui/StatusMark";
import { usePhone } from "../../ui/usePhone";
import { useStableOrder } from "../../ui/useStableOrder";
import { useVirtualRows } from "../../ui/useVirtualRows";
import type { Group } from "./stages";

type Row = { key: string; heading: string } | { key: string; bead: Bead };

const wideRowHeight = () => 36;
const phoneRowHeight = (row: Row) => ("heading" in row ? 36 : 56);

function rowsOf({ stage, label, beads }: Group): Row[] {
  const heading = `${label} · ${beads.length.toLocaleString("en")}`;
  return [{ key: `stage ${stage}`, heading }, ...beads.map((bead) => ({ key: bead.id, bead }))];
}

export function BeadList({ repo, groups }: { repo: string; groups: Group[] }) {
  const onPhone = usePhone();
  return <Rows key={String(onPhone)} repo={repo} groups={groups} heightOf={onPhone ? phoneRowHeight : wideRowHeight} />;
}

function Rows({ repo, groups, heightOf }: { repo: string; groups: Group[]; heightOf(row: Row): number }) {
  const [rows, listProps] = useStableOrder(
    useMemo(() => groups.flatMap(rowsOf), [groups]),
    repo,
  );
  const { scroller, canvas, visible } = useVirtualRows(rows, heightOf);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} className="scroller" aria-label="Beads" tabIndex={0} {...listProps}>
      <ul style={canvas}>
        {visible.map(({ row, style }) => (
          <li key={row.key} style={style}>
            {"heading" in row ? (
              <h3 className="backlog-stage caption">{row.heading}</h3>
            ) : (
              <BeadRow repo={repo} bead={row.bead} />
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

const BeadRow = memo(({ repo, bead }: { repo: string; bead: Bead }) => {
  const session = useSession(bead.session_id);
  const name = (
    <>
      <span className="tag">P{bead.priority}</span>
      <code className="clip accent">{bead.id}</code>
      <span className="bead-title row">
        <span className="clip" title={bead.title}>
          {bead.title}
        </span>
        {bead.labels.slice(0, 3).map((label) => (
          <span key={label} className="tag clip wide-only">
            {label}
          </span>
        ))}
      </span>
    </>
  );
  if (bead.ready && canWrite()) {
    return (
      <button
        type="button"
        className="bead-row"
        onClick={() => openOverlay({ name: "new-session", from: { repo, bead: bead.id } })}
      >
        {name}
        <span className="bead-state row dim">
          {session && <SessionStatus session={session} />}
          <span className="bead-start">{session ? "Start again…" : "Start…"}</span>
        </span>
      </button>
    );
  }
  if (session && bead.stage !== "blocked" && bead.stage !== "other") {
    const tab = bead.stage === "running" ? undefined : "diff";
    return (
      <Link className="bead-row" href={sessionLink(session.id, tab)} onNavigate={() => enterSession(session.id, tab)}>
        {name}
        <span className="bead-state row dim">
          <SessionStatus session={session} />
        </span>
      </Link>
    );
  }
  const why = bead.stage === "unmerged" ? "Its session is gone, and its branch is kept" : whyNotReady(bead);
  return (
    <div className="bead-row">
      {name}
      <span className="bead-state row dim">
        <span className="clip" title={why}>
          {why}
        </span>
      </span>
    </div>
  );
});

function SessionStatus({ session }: { session: Session }) {
  const { mark, label } = useSummary(session);
  return (
    <>
      {session.conflicts.length > 0 && <ConflictMark />}
      <LinesChanged {...session.changes} />
      <StatusMark mark={mark} />
      <span className={mark === "asking" ? "clip needs" : "clip"}>{label}</span>
    </>
  );
}
